"""The fiction paper's experiment."""
