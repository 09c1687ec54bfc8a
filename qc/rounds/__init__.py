"""A study's next round: copying it, with the same or a changed protocol."""
