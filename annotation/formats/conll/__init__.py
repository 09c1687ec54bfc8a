"""Semantic roles in the columns of CoNLL-2012 and of the PropBank release."""
