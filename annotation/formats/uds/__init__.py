"""Annotation files of Universal Decompositional Semantics."""
