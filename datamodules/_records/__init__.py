"""The one reader of users' JSON Lines, CSV and parquet files. It streams, and loads no pyarrow."""

from datamodules._records._columns import Column, fold
from datamodules._records._csv import check_whole
from datamodules._records._formats import FORMATS, Format, parse_records, read_records, suffix_of
from datamodules._records._record import Record
from datamodules._records._source import read_text, source_name

__all__ = [
    "FORMATS",
    "Column",
    "Format",
    "Record",
    "check_whole",
    "fold",
    "parse_records",
    "read_records",
    "read_text",
    "source_name",
    "suffix_of",
]
