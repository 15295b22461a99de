"""The data, edits and tuning behind the contradiction detector, and its benchmark."""
