"""What is known of a study, for the report, the methods paragraph and the dataset card alike."""
