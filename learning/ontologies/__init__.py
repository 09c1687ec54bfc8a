"""Ontologies induced from a manager's studies."""
