"""The study behind docs/results.md: what runs, the numbers that it left, and the page."""
