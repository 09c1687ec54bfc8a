"""Readers and writers of corpus and dataset files. Imports no Django."""
