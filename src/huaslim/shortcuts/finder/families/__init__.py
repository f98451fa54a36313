"""The kinds of shortcut that the finder knows."""
