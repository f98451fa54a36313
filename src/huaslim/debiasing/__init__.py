"""Models for a task: the encoder, the baseline, and `auto`, which does without shortcuts."""
