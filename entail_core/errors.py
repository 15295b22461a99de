"""Failures that a user can act on. Each message names the cause and, where there is one, the fix."""


class EntailError(Exception):
    """Base class. The command line prints the message as one line, without a traceback."""


class InputError(EntailError):
    """An input, or one case in it, cannot be read."""


class ReadError(InputError):
    """The system would not hand a file over. That says nothing of its content, so it is worth another try."""


class ModelError(EntailError):
    """A model cannot be had, loaded or trusted."""


class PluginError(EntailError):
    """A signal, method or reader from another package is missing or broken."""


class OutputError(EntailError):
    """A result cannot be written or read without loss."""


class StoreError(EntailError):
    """An object store is away, or refuses. No file is to blame."""


class SettingError(EntailError):
    """The settings cannot work with this input or this cluster."""


def first_line(error: BaseException) -> str:
    """Shorten a library's message so that it fits inside one of ours."""
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)
