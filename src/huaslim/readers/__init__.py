"""From a file, a folder or a Hub data set to examples, with an account of every row."""
