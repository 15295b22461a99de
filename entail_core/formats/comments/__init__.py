"""Add comments to a Word file, and change nothing else in it."""
