"""What every other package needs: errors, messages, settings and storage."""
