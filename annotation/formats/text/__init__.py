"""Running text: from files, or from a table's column, to sentences with their offsets and trees."""
