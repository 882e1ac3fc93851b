# Settings pass through: make table2 data.cnndm=PATH. Flags go in ARGS: make table2 ARGS=--dry-run
PYTHON ?= python3
VENV ?= .venv
PINS ?= constraints.txt
# With no NVIDIA driver, Linux takes PyTorch from here, without CUDA. TORCH_INDEX= takes pip's own.
TORCH_INDEX ?= $(if $(shell [ `uname` = Linux ] && ! command -v nvidia-smi >/dev/null && echo 1),https://download.pytorch.org/whl/cpu)
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install -c $(PINS)
TYPED := $(foreach name,$(.VARIABLES),$(if $(filter command line,$(origin $(name))),$(name)))
SETTINGS := $(foreach name,$(filter-out ARGS PYTHON VENV PINS TORCH_INDEX,$(TYPED)),'$(name)=$($(name))')

.PHONY: install table2 test lint docs wheel floors

install: $(VENV)/tools

table2: $(VENV)/installed
	@$(BIN)/python -m experiments.run table2 $(SETTINGS) $(ARGS)

test: $(VENV)/tools
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(VENV)/tools
	$(BIN)/python docs/site/reference.py
	$(BIN)/mkdocs build

wheel: $(VENV)/tools
	$(BIN)/python .ci/check_wheel.py

# The tests, on the oldest version of each library that pyproject.toml allows.
floors: build/floors.txt
	$(MAKE) test VENV=build/floors PINS=$<

build/floors.txt: pyproject.toml
	@mkdir -p build
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",.*/\1==\2.*/p' $< > $@

$(VENV)/installed: pyproject.toml $(PINS)
	@echo "Installing into $(VENV)" >&2
	@$(PYTHON) -m venv $(VENV)
	@if [ -n "$(TORCH_INDEX)" ]; then \
	  echo "There is no NVIDIA driver here, so PyTorch comes without CUDA. TORCH_INDEX= overrides that." >&2; \
	  $(PIP) --no-deps --retries 1 --index-url $(TORCH_INDEX) torch >&2 || \
	  echo "That failed, so pip's own PyTorch follows. It brings about 4.5 GB of CUDA; Ctrl-C stops it." >&2; \
	fi
	@$(PIP) -e . >&2
	@touch $@

$(VENV)/tools: $(VENV)/installed
	@$(PIP) -e '.[dev]' >&2
	@touch $@
