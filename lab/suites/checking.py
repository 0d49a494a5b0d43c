"""`lab check` for a suite's plug-in."""

from dataclasses import replace

from lab.core.errors import BadInput
from lab.families.soundness import flaws
from lab.suites import catalogue
from lab.suites.interface import Proof
from lab.suites.loading import Plugin
from lab.suites.options import Options

SEEDS = 3
"""Fewer than a family file gets, since a generated family is written out whole for each."""


def prove(plugin: Plugin, given: dict[str, str], sandbox: str, options: Options) -> Proof:
    with plugin.explained():
        if own := plugin.suite.check(plugin.settings(given), sandbox, options):
            return own
    if plugin.suite.source:
        raise BadInput(f"{plugin.name} has no solutions to prove. To check its data, add --dry-run to `lab ablate`.")
    _, families = catalogue.read(plugin, given, replace(options, seeds=SEEDS))
    found = [flaws(family, SEEDS) for family in families]
    summary = f"{found.count([])} of {len(families)} families are sound over {SEEDS} seeds."
    return Proof([line for lines in found for line in lines], summary)
