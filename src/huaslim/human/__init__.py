"""Human attention: simulated gaze, explanations, highlights and a user's own values."""
