"""ROUGE and its uncertainty. Modules that start with an underscore are private."""

from evaluation._rouge import rouge, signature

__all__ = ["rouge", "signature"]
