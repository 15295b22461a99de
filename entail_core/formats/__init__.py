"""Bytes to cases, and results to other tools' files. One file a format."""
