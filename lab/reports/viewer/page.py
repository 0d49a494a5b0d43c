"""Puts the page together from its parts: to be served, or as one file that holds a run."""

import base64
import gzip
import hashlib
import json
import re
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from lab.reports.viewer.documents import Address, about, clusters, document, encode
from lab.runfile.reading import RunFile

_SCRIPTS = (
    "dom",
    "terms",
    "place",
    "data",
    "charts",
    "tables",
    "suites",
    "cost",
    "probes",
    "answer",
    "overview",
    "measures",
    "search",
    "episodes",
    "compare",
    "family",
    "differences",
    "episode",
    "taught",
    "pair",
    "main",
)


def _static(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text("utf-8")


def script() -> str:
    """Plain scripts, joined: a page that is opened as a file cannot import modules."""
    return "\n".join(['"use strict";', *(_static(f"{name}.js") for name in _SCRIPTS)])


def style() -> str:
    return _static("page.css")


@cache
def plotly() -> str:
    package = find_spec("plotly")
    assert package and package.origin
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")


def _filled(head: str, scripts: str) -> str:
    # Plotly adds an inline style sheet for maps, which the policy forbids, unless an element has that sheet's id.
    unwanted = re.findall(r'createElement\("style"\);\w+\.id="(\w+)"', plotly())
    head += "".join(f'\n<template id="{name}"></template>' for name in unwanted)
    return Template(_static("page.html")).substitute(head=head, scripts=scripts)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def policy(scripts: str = "'self'", styles: str = "'self'", connect: str = "'self'") -> str:
    # Plotly adds its rules to a style element that it makes empty.
    allowed = f"script-src {scripts}; style-src {styles} {_hash('')}; connect-src {connect}; img-src data:"
    return f"default-src 'none'; {allowed}; base-uri 'none'; form-action 'none'"


def served() -> str:
    scripts = '<script src="page.js"></script>'
    return _filled('<link rel="stylesheet" href="page.css">', scripts)


def one_file(run: RunFile) -> str:
    from lab.reports.viewer.comparing import within  # which the served page does not wait for

    name = run.path.stem
    addresses: list[Address] = [["report"], ["episodes"], *clusters(run)]
    held: list[tuple[Address, str]] = [(["runs"], _packed([about(name, name, run)]))]
    held += [([name, *address], _packed(document(run, address))) for address in addresses]
    held += [([name, "compare", after, name, before], _packed(found)) for after, before, found in within(run)]
    data = json.dumps(held).replace("<", "\\u003c")
    ours, theirs = (re.sub(r"(?i)<(?=/script|!--)", r"\\x3C", text) for text in (script(), plotly()))
    rules = policy(f"{_hash(ours)} {_hash(theirs)}", _hash(style()), "'none'")
    head = f'<meta http-equiv="Content-Security-Policy" content="{rules}">\n<style>{style()}</style>'
    scripts = f'<script id="held" type="application/json">{data}</script>\n'
    scripts += f"<script>{theirs}</script>\n<script>{ours}</script>"
    return _filled(head, scripts)


def _packed(found: object) -> str:
    return base64.b64encode(gzip.compress(encode(found), 6, mtime=0)).decode()


def is_page(path: Path) -> bool:
    start = _static("page.html").partition("$head")[0].encode()
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(start)) == start
    except OSError:
        return False
