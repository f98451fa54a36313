"""What some methods need trained or searched for before their own training."""
