"""Whether a model leans on what was found."""
