"""This project's own method: make what looks spurious useless."""
