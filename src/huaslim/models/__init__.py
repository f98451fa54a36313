"""Classifiers: loading, running, reading their attention and saving them."""
