"""Agreement figures and aggregation for a stored study."""
