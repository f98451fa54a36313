"""A model's scores on labelled rows, and the gates that `check` puts it to."""
