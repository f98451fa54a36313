"""What the stages share: parameters, paths, the plan, and the files between them."""
