"""The batches pages."""
