"""An audit from start to end, and what it stores for later commands."""
