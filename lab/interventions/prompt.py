"""A setting that holds a text. It is given as a file, and `lab tune` can improve it."""

import re
from typing import Any

from pydantic_core import CoreSchema, core_schema

_BLANK = re.compile(r"\{\w+\}")


class Prompt(str):
    """The type of such a setting, as in `prompt: Prompt = Prompt("Use {tools} first.")`."""

    def fill(self, **blanks: str) -> str:
        """In one pass and by name, so that the text and what goes into it may have braces of their own."""
        return _BLANK.sub(lambda blank: blanks.get(blank[0][1:-1], blank[0]), self)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema())


def lacking(original: str, text: str) -> list[str]:
    """The original's blanks that the text does not have."""
    return [blank for blank in dict.fromkeys(_BLANK.findall(original)) if blank not in text]
