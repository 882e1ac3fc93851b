"""The fiction paper's scorers and selectors. Section numbers are that paper's."""
