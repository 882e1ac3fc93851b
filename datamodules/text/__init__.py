"""Raw text to sentences, optionally tokenised in Penn Treebank style. Loads without torch."""

from datamodules.text.processor import TextProcessor, TextRecipe, text_processor

__all__ = ["TextProcessor", "TextRecipe", "text_processor"]
