"""The named data sets of the pipeline, and planted shortcuts."""
