"""Attention supervised with explanations (Stacey, Belinkov and Rei 2022)."""
