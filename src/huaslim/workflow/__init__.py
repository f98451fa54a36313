"""Each step from rows to scores, written once for the command line and the pipeline."""
