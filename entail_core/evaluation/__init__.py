"""Metrics, folds and intervals."""
