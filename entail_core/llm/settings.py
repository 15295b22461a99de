"""Which LLM to ask, and within which limits."""

import hashlib
import os
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from entail_core.errors import SettingError
from entail_core.storage.digest import digest
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import LLM_CACHE

KEY_VARIABLE = "ENTAIL_LLM_KEY"
_OPENAI_URL = "https://api.openai.com/v1"
_KEY_HASH_BYTES = 2
"""Enough to notice another key, and too few to tell which key it is."""


@dataclass(frozen=True)
class Llm:
    """It holds no secret, and is never stored in a model, so that only its user decides where a text goes."""

    url: str
    """The server's base URL, such as http://localhost:8000/v1."""
    model: str
    cache: PathLike | Location | None = None
    """The folder that keeps the replies."""
    concurrency: int = 8
    max_requests: int | None = None
    timeout: float = 120
    """In seconds, for one attempt at a request."""
    dry_run: bool = False
    """Whether requests are only counted."""

    def __post_init__(self) -> None:
        _check_url(self.url)
        if not self.model.strip():
            raise SettingError("the LLM needs a model name, as its server lists it")
        if self.concurrency < 1 or not self.timeout > 0 or (self.max_requests or 0) < 0:
            raise SettingError("the LLM's concurrency and timeout must be over 0, and max_requests at least 0")

    def caching_in(self, out: Location) -> "Llm":
        """Unless the user has named a cache, it lies in the output folder."""
        return replace(self, cache=self.cache or out / LLM_CACHE)

    def check_digest(self, key: str | None) -> str:
        """The name under which the cache remembers that this URL, model and key have worked."""
        salt = digest(self.url, self.model).encode()
        key_hash = hashlib.scrypt(key.encode(), salt=salt, n=2**14, r=8, p=1, dklen=_KEY_HASH_BYTES) if key else b""
        return digest("check", self.url, self.model, key_hash.hex())

    def key_from_environment(self) -> str | None:
        """OPENAI_API_KEY is often set for other programs, so it goes only to the server that it was meant for."""
        variable = KEY_VARIABLE
        is_openai_keys_server = self.url.rstrip("/") == (os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
        if is_openai_keys_server and not os.environ.get(KEY_VARIABLE):
            variable = "OPENAI_API_KEY"
        key = os.environ.get(variable, "").strip()
        # An HTTP library's own complaint would quote the key.
        if not (key.isascii() and key.isprintable()):
            raise SettingError(f"{variable} holds a character that no key has: set it again")
        return key or None


def _check_url(url: str) -> None:
    """The messages do not repeat the URL, which may hold a secret."""
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        is_valid = False
    if not is_valid:
        raise SettingError("the LLM's URL must be a base URL such as http://localhost:8000/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise SettingError(f"the LLM's URL must hold no password and no query: put the key into {KEY_VARIABLE}")
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise SettingError("the LLM's URL must be the base URL: leave out /chat/completions")
