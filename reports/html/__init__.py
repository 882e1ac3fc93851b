"""Self-contained pages: a run's report, and summarized texts."""
