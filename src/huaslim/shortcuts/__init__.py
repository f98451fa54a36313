"""Finding shortcuts, and the evidence for each."""
