"""ROUGE and its uncertainty."""

from evaluation.paired import compare
from evaluation.scoring import rouge, signature

__all__ = ["compare", "rouge", "signature"]
