"""The audit: find shortcuts in the data, test a model on them, and report."""
