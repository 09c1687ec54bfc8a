"""Agreement and aggregation over one long table of answers. Imports no Django."""
