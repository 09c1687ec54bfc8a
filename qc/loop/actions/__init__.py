"""What people do in the quality loop. Everything else follows from `advance`."""
