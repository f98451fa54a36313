"""Training methods. Each turns its inputs into a recipe for the one training path."""
