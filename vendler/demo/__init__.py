"""Ready studies for a first look. Sentences and labels were written by a language model for this demo."""
