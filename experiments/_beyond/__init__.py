"""The experiment that goes beyond the two papers."""
