"""Corpora to documents to batches. Readers and text processing load without torch."""
