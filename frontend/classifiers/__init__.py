"""The classifiers pages."""
