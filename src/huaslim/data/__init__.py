"""From a user's file to labelled examples."""
