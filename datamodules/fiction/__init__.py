"""Stories and their summaries, from files to tagged sentences."""
