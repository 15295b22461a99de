"""Short content fingerprints."""

import hashlib


def digest(*parts: object) -> str:
    """Fingerprint values by their text, the same in every process."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:20]
