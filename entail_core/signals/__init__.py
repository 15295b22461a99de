"""Ways to compare a fragment with a paragraph, one to a file."""
