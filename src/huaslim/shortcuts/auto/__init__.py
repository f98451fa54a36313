"""`auto`, the method that trains against what the audit has found."""
