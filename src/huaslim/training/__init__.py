"""`train` from start to end: a model is chosen, set beside its control, and saved."""
