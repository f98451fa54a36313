"""The audit in words, and its HTML page."""
