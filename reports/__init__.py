"""Stored results to the terminal, Markdown, LaTeX, CSV, figures, HTML and W&B."""
