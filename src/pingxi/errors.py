"""The error that users see as one line."""

from collections.abc import Iterator
from contextlib import contextmanager


class PingxiError(ValueError):
    """Something that the user can put right. The message says what, and where."""


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports that the plain install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PingxiError(
            f"{purpose} needs {error.name}, which comes with pingxi's {extra} extra: "
            f'run pip install ".[{extra}]" in a clone'
        ) from error


@contextmanager
def reported_as(message: str) -> Iterator[None]:
    """Wrap a library's loading of a model, which fails with many kinds of error and many lines."""
    try:
        yield
    except PingxiError:
        raise
    except Exception as error:
        raise PingxiError(f"{message}: {first_line(error)}") from error
