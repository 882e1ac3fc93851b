"""The news corpora in each layout that users have them in, read one article at a time."""
