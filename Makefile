# Settings pass through: make table2 data.cnndm=PATH. Flags go in ARGS: make table2 ARGS=--dry-run
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
TYPED := $(foreach name,$(.VARIABLES),$(if $(filter command line,$(origin $(name))),$(name)))
SETTINGS := $(foreach name,$(filter-out ARGS PYTHON,$(TYPED)),'$(name)=$($(name))')

.PHONY: install table2 test lint wheel

install: $(INSTALLED)

table2: $(INSTALLED)
	@$(BIN)/python -m experiments.run table2 $(SETTINGS) $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: $(INSTALLED)
	$(BIN)/python .ci/check_wheel.py

$(INSTALLED): pyproject.toml constraints.txt
	@echo "Installing into .venv" >&2
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]' >&2
	@touch $@
