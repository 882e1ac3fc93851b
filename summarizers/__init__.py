"""Sentence scores, and scores to a selection."""
