"""Short hashes of content."""

import hashlib

_HEX_DIGITS = 20
"""Stored files are named by digests, so the length is part of the stored formats."""


def digest(*parts: object) -> str:
    """Hash the values' `str()`. Unlike `hash`, this gives the same result in every process."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:_HEX_DIGITS]
