"""Signing in, joining by link, and one's own account."""
