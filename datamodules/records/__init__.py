"""The one reader of users' JSON Lines, CSV and parquet files. It streams, and loads no pyarrow."""

from datamodules.records.columns import Column, fold
from datamodules.records.csv import check_whole
from datamodules.records.formats import FORMATS, Format, parse_records, read_records, suffix_of
from datamodules.records.record import Record
from datamodules.records.source import read_text, source_name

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
