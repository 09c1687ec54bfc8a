"""Whether a machine can stand in for the people."""
