"""Cleaning text, and cutting it into sentences and terms."""
