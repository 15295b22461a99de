"""The corpus index, and citations as cases and as links."""
