"""Raw SQL, where the ORM was measured to be too slow. docs/figures.md says how to measure again."""
