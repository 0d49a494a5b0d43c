"""Errors that the user can fix. Each message gives the cause and the fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class BadInput(Exception):
    """Bad input or set-up: shown without a traceback, with exit status 2."""


class BuildFailed(BadInput):
    """A framework's release cannot be had or built. The conditions that do not use it still run."""


class CannotStart(BadInput):
    """A kind of sandbox is installed, but starts none on this machine. Another kind may."""


def near_matches(name: str, known: Iterable[str]) -> list[str]:
    by_lower = {candidate.lower(): candidate for candidate in sorted(known)}
    return [by_lower[match] for match in get_close_matches(name.lower(), by_lower, n=3)]


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: the near matches, or else all that there are."""
    names = sorted(set(known))
    if near := near_matches(name, names):
        return f"Did you mean {' or '.join(repr(match) for match in near)}?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def some(names: list[str], most: int = 8) -> str:
    """For a message, which must stay short however many there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
