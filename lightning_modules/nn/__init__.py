"""Plain networks, which know nothing of Lightning."""
