"""Results as tables of text cells, which every format lays out."""
