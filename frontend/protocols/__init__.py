"""Writing and changing a protocol in the browser."""
