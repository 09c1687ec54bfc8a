"""Classifiers, their evaluation and their uses. Imports no Django."""
