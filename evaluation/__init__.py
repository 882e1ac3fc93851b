"""ROUGE and its uncertainty."""

from evaluation.scoring import rouge, signature

__all__ = ["rouge", "signature"]
