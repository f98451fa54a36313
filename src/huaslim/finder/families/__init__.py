"""The kinds of shortcut. Each is one file behind `Family`, and an entry in `registry.py`."""
