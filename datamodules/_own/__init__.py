"""A user's own corpus, from JSON Lines, CSV or parquet."""

from datamodules._own._corpus import OwnArticles, OwnSplits
from datamodules._own._options import Options

__all__ = ["Options", "OwnArticles", "OwnSplits"]
