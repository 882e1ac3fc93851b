"""Settings: their types, and how profiles, files and typed words give them values."""
