"""Human attention, and HuaSLIM's comparison of it with a model's."""
