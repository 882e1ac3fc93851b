"""results.json to the terminal, Markdown and W&B."""
