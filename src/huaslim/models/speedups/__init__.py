"""Faster ways to the same result. `compute.speedups` turns them all off."""
