"""The page on which every role answers."""
