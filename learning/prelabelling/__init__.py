"""Asking a language model to answer a study's items, as a machine member."""
