"""The steps of `actions.imports`: records are prepared, recognised if they are repeats, and stored."""
