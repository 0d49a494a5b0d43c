# Hermes does not run on 3.14, so an earlier Python is preferred where there is one.
PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11,$(shell \
	$(name) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null && echo $(name))) python3)
BIN := .venv/bin

.PHONY: install quickstart test test-quick test-openclaw test-memories test-coding-agents test-coding test-task-sets chaos bench lint schema pins

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "The lab needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	@$(PYTHON) -c 'import platform as p, sys; sys.exit((p.system(), p.machine()) == ("Darwin", "x86_64") and "The pinned Ray has no build for Intel Macs. Use Linux, or on Apple silicon an arm64 Python.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable '.[local,dev]'
	$(BIN)/python -m compileall -q lab
	@touch $@

quickstart: install
	$(BIN)/lab ablate --framework langgraph --model local --scenarios quick

# One worker more than CI has cores, since tests also wait: for downloads, time limits and processes that start.
test: install
	$(BIN)/pytest --numprocesses 3 --dist worksteal

test-quick: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not slow'

# These are too slow for CI.
test-openclaw: install
	LAB_TEST_OPENCLAW=1 $(BIN)/pytest tests/openclaw

test-memories: install
	LAB_TEST_MEMORIES=1 $(BIN)/pytest tests/memories

test-coding-agents: install
	LAB_TEST_CODING_AGENTS=1 $(BIN)/pytest tests/coding_agents

test-coding: install
	LAB_TEST_CODING=1 $(BIN)/pytest tests/suites/test_coding.py tests/engine/test_workspaces.py

# CWEVAL and SALLM name the checkouts. Without them, the pinned files are fetched.
test-task-sets: install
	LAB_TEST_TASK_SETS=1 $(BIN)/pytest tests/task_sets

chaos: install
	$(BIN)/python tests/support/chaos.py

bench: install
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/growth.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --explicit-package-bases lab suites interventions/*.py
	for file in frameworks/*/driver.py frameworks/*/memory.py; do $(BIN)/mypy $$file || exit; done

# Tests fail when these files are out of date.
schema: install
	$(BIN)/python -m lab.families.editor_schema > docs/family.schema.json
	$(BIN)/python -m lab.reports.schema > docs/report.schema.json

pins: install
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -o constraints.txt
