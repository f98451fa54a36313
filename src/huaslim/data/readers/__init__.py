"""From a file, a folder or a Hub data set to examples."""
