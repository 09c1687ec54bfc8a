"""A dataset to publish: splits as JSON Lines, a card, and Croissant metadata."""
