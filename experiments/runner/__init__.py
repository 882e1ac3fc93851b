"""From tables to published results: one runner for news, for stories, and for both."""
