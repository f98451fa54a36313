"""Examples as an encoder's tokens, aligned to the text by character offset."""
