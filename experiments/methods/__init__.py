"""What stands behind a row: each method, for a table and for a user's text."""
