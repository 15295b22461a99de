"""The folders that jobs write, and what can be done with a stored result without Ray."""
