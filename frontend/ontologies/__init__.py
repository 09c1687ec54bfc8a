"""The ontologies pages."""
