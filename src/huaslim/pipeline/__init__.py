"""What the stages share: parameters, paths, and the files between them."""
