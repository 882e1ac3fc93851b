"""The default of `summarize`: expected coverage, among the summaries that a reader can follow."""
