"""Tokens, classifiers, and the one training loop."""
