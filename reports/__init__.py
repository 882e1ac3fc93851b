"""Stored results to Python, the terminal, Markdown, LaTeX, CSV, figures, HTML and W&B."""

from reports.results import Claim, Results, Row, load

__all__ = ["Claim", "Results", "Row", "load"]
