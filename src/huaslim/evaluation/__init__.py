"""Scores, comparisons, and the papers' tables and figures."""
