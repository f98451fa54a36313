"""What goes with a label in the data, and what of that looks spurious."""
