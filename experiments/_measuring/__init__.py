"""From systems' scores to the record of a table: figures, verdicts and provenance."""
