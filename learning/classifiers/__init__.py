"""A study's classifiers: versions, retraining and their uses."""
