"""Transformer batching, inference and fine-tuning. Imports neither Ray nor spaCy."""
