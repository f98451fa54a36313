"""New texts, the sheet of those to label, and the accuracy that its labels show."""
