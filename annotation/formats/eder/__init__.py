"""The JSON of the EDeR release (Li, Haslum and Cui)."""
