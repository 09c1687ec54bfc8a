"""Making the items of one study from the final spans of another."""
