"""Labelled examples: reading them, their words, edits, splits, checks and scores."""
