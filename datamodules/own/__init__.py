"""A user's own corpus, from JSON Lines, CSV or parquet."""
