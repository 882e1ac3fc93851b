"""What stands behind a table's row for one seed: it tunes, selects and is scored, all cached."""
