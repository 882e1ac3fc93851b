"""Trained networks and their cached outputs, and the work on devices that makes them."""
