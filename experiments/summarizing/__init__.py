"""What serves `summarize`: files to texts, texts to sentences, and sentences to a summary."""
