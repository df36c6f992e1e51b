# Needs only Python 3.11+ and make. ARGS passes options on: make bench ARGS="efim --repeats 3"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CHECK_PYTHON := import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11+: make PYTHON=...")

.PHONY: demo test lint kafka soak bench

demo: $(VENV)/installed
	$(BIN)/streamminer demo $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup -ra $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two need Java and Maven.
kafka: $(VENV)/installed-dev
	$(BIN)/python -m tests.kafka.broker $(ARGS)

soak: $(VENV)/installed-dev
	$(BIN)/python -m tests.kafka.soak $(ARGS)

bench: $(VENV)/installed-dev $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c '$(CHECK_PYTHON)'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ $(VENV)/installed
