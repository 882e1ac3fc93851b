"""Expected coverage: the sentences that should best overlap an unseen summary. NumPy only."""
