"""The pages on which a manager has a language model answer items."""
