"""Builds a fiction corpus from the pages that a manifest lists."""
