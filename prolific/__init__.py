"""The Prolific adapter."""
