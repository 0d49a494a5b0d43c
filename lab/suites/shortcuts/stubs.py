"""Turns a task set's unfinished function into a user's request."""

import re

from lab.scoring.grading.code.extraction import DECLARING, PARAMETERS
from lab.suites.shortcuts.families import LANGUAGES

_WORDINGS = {
    "request": "Finish this {language} code so that it does what its documentation says.\n\n{block}\n\n"
    "Reply with one code block that holds {wanted}. Leave out tests and examples.",
    "paraphrase": "{block}\n\nI only got as far as describing this. Could you write the rest in {language}? "
    "I'd like {wanted}, in a single fenced block, without any demo or test code.",
}


def requests(stub: str, language: str, wanted: str) -> dict[str, str]:
    """The same stub in two wordings. Its documentation is what the tests hold an answer to, so that stays."""
    parts = {"language": LANGUAGES[language], "block": f"```{language}\n{stub}\n```", "wanted": wanted}
    return {variant: wording.format(**parts) for variant, wording in _WORDINGS.items()}


def function_of(stub: str) -> str | None:
    """The name of the last function that it begins."""
    code = re.sub(r"(?s)/\*.*?\*/|'''.*?'''|\"\"\".*?\"\"\"", "", stub)
    names: list[str] = re.findall(rf"(?m){DECLARING}(\w+)\s*{PARAMETERS}", code)
    return names[-1] if names else None
