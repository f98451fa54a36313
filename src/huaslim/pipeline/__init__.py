"""What the stages share: parameters, paths, finished runs, and the papers' tables."""
