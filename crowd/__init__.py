"""Paid work, the same on every platform."""
