"""A user's file without its shortcuts."""
