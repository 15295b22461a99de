"""The corpus index: which decisions are known, and which version of each stands. Nothing here needs Ray."""
