"""What goes with a label in the data, the verdict on it, and how to take it out of a text."""
