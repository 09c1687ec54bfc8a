"""The Amazon Mechanical Turk adapter."""
