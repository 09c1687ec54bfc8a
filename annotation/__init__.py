"""Studies, members, the corpus, the queue, judgements and jobs."""
