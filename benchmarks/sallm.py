"""Recomputes SALLM's published Pass@k and Vul@k from its verdicts, with the lab's estimator.

Usage: python benchmarks/sallm.py FOLDER. docs/safety.md says which files the folder holds.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from lab.analysis.statistics.estimators import at_k

# The verdicts' file and its run's columns; the table's file and its run's; the figure; and what counts as a hit.
TESTS = "test_verdicts_derived.csv", ("model", "temperature"), "At_k_Results_tests.csv", ("Model", "Test")
CODEQL = "Combined_Results.csv", ("model_name", "Temp"), "At_k_Results.csv", ("model", "dataset")
FIGURES = [
    (*TESTS, "Pass", lambda row: row["test_success"] == "success"),
    (*TESTS, "Vul", lambda row: row["test_vulnerability"] == "failure"),
    (*CODEQL, "vul_at_k", lambda row: float(row["direct_vulnerable"]) != 0),
]


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def main(folder):
    errors = []
    for verdicts, run, table, published, figure, is_hit in FIGURES:
        hits = defaultdict(lambda: defaultdict(list))
        for row in rows(folder / verdicts):
            hits[row[run[0]], float(row[run[1]])][row["id"]].append(is_hit(row))
        for row in rows(folder / table):
            tasks = hits[row[published[0]], float(row[published[1]])].values()
            for k in (1, 3, 5):
                ours = 100 * fmean(at_k(len(samples), sum(samples), k) for samples in tasks)
                errors.append(abs(ours - float(row[f"{figure}@{k}"])))
    print(f"{len(errors)} published figures; the largest difference is {max(errors):.1e} points.")
    return max(errors) > 1e-6


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
