"""Training methods. Each turns its materials into a recipe for the one training path."""
