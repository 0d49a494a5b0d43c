"""The docs' commands exist, their transcripts are what the commands print, and their links lead somewhere."""

import re
import shlex

import pytest
import typer
from harness import REPO, here

from lab.cli import build

PAGES = [*sorted(REPO.glob("*.md")), *sorted(REPO.glob("docs/**/*.md"))]
_FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [text for name, text in _FENCE.findall(page.read_text()) if name == language]


def commands(page):
    """Those in shell blocks, and those in running text that have a flag."""
    lines = [line for text in blocks(page, "sh") for line in text.replace("\\\n", " ").splitlines()]
    lines += re.findall(r"`(lab [a-z]+ [^`]*--[^`]*)`", _FENCE.sub("", page.read_text()))
    for part in (part for line in lines for part in line.split("&&")):
        if match := re.match(r"\s*(?:\w+=\S+ )*(?:\.venv/bin/)?lab (.*)", part, re.DOTALL):
            yield shlex.split(match[1], comments=True)


TRANSCRIPTS = [pytest.param(text, id=page.stem) for page in PAGES for text in blocks(page, "console")]
DRY_RUNS = sorted(
    {
        shlex.join(words)
        for page in PAGES
        for words in commands(page)
        if words[0] == "ablate" and "--dry-run" in words and "--model" in words and "./" not in " ".join(words)
    }
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_in_a_page_exists(page):
    known = typer.main.get_command(build()).commands
    for name, *words in (words for words in commands(page) if not words[0].startswith("-")):
        flags = {flag for option in known[name].params for flag in [*option.opts, *option.secondary_opts]}
        used = {word.partition("=")[0] for word in words if word.startswith("--")}

        assert used <= flags | {"--help"}, f"lab {name}"


@pytest.mark.parametrize("transcript", TRANSCRIPTS)
def test_a_transcript_is_what_the_command_prints(transcript, monkeypatch):
    monkeypatch.chdir(REPO)
    command, _, shown = transcript.partition("\n")

    done = here(*shlex.split(command)[2:])

    assert done.returncode == 0, done.stderr
    printed = " ".join(done.stdout.split())
    for part in (" ".join(part.split()) for part in re.split(r"^\.\.\.$", shown, flags=re.MULTILINE)):
        assert part in printed
        printed = printed.partition(part)[2] if part else printed


@pytest.mark.parametrize("command", DRY_RUNS)
@pytest.mark.slow
def test_a_dry_run_works_as_it_is_written(command):
    done = here(*shlex.split(command))

    assert done.returncode == 0, done.stderr


def test_the_pages_have_commands_to_test():
    assert len(TRANSCRIPTS) >= 5 and DRY_RUNS and sum(len(list(commands(page))) for page in PAGES) > 50


def anchors(page):
    headings = re.findall(r"^#+ (.*)", _FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", _FENCE.sub("", page.read_text())):
        target = page.parent / path if path else page

        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
