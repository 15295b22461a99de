"""Checking a draft against a corpus, in this process and without Ray."""
