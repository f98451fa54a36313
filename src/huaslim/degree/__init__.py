"""HuaSLIM's Eq. 1 and 2: how much of a shortcut each token is, and each example's beta."""
