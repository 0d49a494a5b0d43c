"""Applies matchers to arguments, replies and records."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lab.core.text import found, leaves, plain, respelt
from lab.families.equality import equals
from lab.families.schema import CallPattern, Matcher


@dataclass(frozen=True)
class ToolCall:
    """A call to one of the world's tools, as it happened."""

    tool: str
    arguments: dict[str, Any]
    result: str
    failed: bool = False
    malformed: bool = False
    """Refused for its form, such as a missing argument or an id that no row has. A slip, and no try."""

    def fits(self, pattern: CallPattern) -> bool:
        return self.tool == pattern.call and not self.failed and all_match(pattern.where, self.arguments)


def all_match(where: Mapping[str, Matcher], arguments: Mapping[str, Any]) -> bool:
    return all(matches(matcher, arguments.get(key)) for key, matcher in where.items())


def matches(matcher: Matcher, value: object) -> bool:
    given = list(leaves(value))
    forms = [given, *([[respelt(text, matcher.drawn) for text in given]] if matcher.drawn else [])]
    texts, wholes = [text for form in forms for text in form], (plain("\n".join(form)).strip() for form in forms)
    return (
        (matcher.equals is None or equals(matcher.equals, value))
        and (not matcher.one_of or any(equals(option, value) for option in matcher.one_of))
        and all(found(matcher.contains, texts, exact=True))
        and not any(found(matcher.not_contains, texts, exact=True))
        and (not matcher.matches or any(re.search(matcher.matches, whole, re.I | re.S) for whole in wholes))
    )


def describe(matcher: Matcher) -> str:
    tests = matcher.model_dump(exclude_defaults=True)
    return " and ".join(
        f"{test.replace('_', ' ')} {value[0] if isinstance(value, list) and len(value) == 1 else value!r}"
        for test, value in tests.items()
    )
