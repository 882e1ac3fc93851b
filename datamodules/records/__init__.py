"""The one reader of users' text, JSON Lines, CSV and parquet files. It streams."""
