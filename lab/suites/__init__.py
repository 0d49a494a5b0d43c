"""The public interface for suites. `docs/suites.md` is its manual."""

from lab.analysis.pairs import Pair
from lab.analysis.statistics.estimators import Rate, both_arms
from lab.suites.display import Chart, Number, Table
from lab.suites.interface import Dataset, Proof, Report, Suite
from lab.suites.options import Options
from lab.suites.results import Results
from lab.suites.rows import Row
from lab.suites.sampling import evenly
from lab.suites.sources import Download, Source

__all__ = [
    "Chart",
    "Dataset",
    "Download",
    "Number",
    "Options",
    "Pair",
    "Proof",
    "Rate",
    "Report",
    "Results",
    "Row",
    "Source",
    "Suite",
    "Table",
    "both_arms",
    "evenly",
]
