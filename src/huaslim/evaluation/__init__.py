"""Scores, and whether their differences mean anything."""
