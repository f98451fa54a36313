"""What each finding costs a model."""
