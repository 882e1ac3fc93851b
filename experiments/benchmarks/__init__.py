"""Speed and peak memory, beside the peers."""
