"""Corpora as a run samples them, and the cached work on devices: trainings and their outputs."""
