"""Labelled examples: their words, their edits, their splits and their checks."""
