"""Optuna studies over cached evidence."""
