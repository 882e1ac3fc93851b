"""Raw text to paragraphs, sentences and tokens. Loads without torch."""
