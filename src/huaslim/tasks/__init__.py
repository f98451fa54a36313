"""Named data sets: the public benchmarks and the generated ones."""
