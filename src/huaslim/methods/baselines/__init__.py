"""Plain fine-tuning, and the methods that train against a bias-only model."""
