# make run    open the dashboard; options go in ARGS, as in ARGS="--data trades/"
# make test   run the tests; ARGS goes to pytest
# make lint   check style and types

PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable
TOO_OLD := tickbayes needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12

.PHONY: run test lint

run: .venv/installed
	$(BIN)/tickbayes serve $(ARGS)

test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

# pip comes last into a new environment, so a half-made one is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { echo "$(TOO_OLD)" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/installed-test .venv/installed-lint: .venv/installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ .venv/installed

# Both at once, for CI. Python compiles the modules that are used, which are few of those installed.
.venv/installed-checks: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[test,lint]' --no-compile
	@touch $@ .venv/installed .venv/installed-test .venv/installed-lint
