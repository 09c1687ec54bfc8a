"""Classifiers and ontology induction."""
