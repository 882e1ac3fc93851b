"""A user's own corpus, from JSON Lines, CSV or parquet."""

from datamodules.own.corpus import OwnArticles, OwnSplits
from datamodules.own.options import Options

__all__ = ["Options", "OwnArticles", "OwnSplits"]
