"""The grid of tasks, encoders, seeds and methods."""
