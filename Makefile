PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := .venv-peers

.PHONY: install quickstart test test-slow test-peers drill lint format benchmark wheel

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@

quickstart: install
	$(BIN)/mbjax quickstart

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: install
	$(BIN)/pytest -m slow

drill: install
	$(BIN)/pytest -m drill -rP tests/drill

# Each peer gets an environment of its own, since their pins clash with ours and with each other's.
$(PEERS)/%/.installed: tests/peers/requirements/%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --requirement $<
	touch $@

test-peers: install $(patsubst tests/peers/requirements/%.txt,$(PEERS)/%/.installed,$(wildcard tests/peers/requirements/*.txt))
	MBJAX_PEERS=$(PEERS) $(BIN)/pytest --noconftest -rP tests/peers

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/ty check
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

benchmark: install
	$(BIN)/python benchmarks/generation.py

wheel: install
	$(BIN)/python -m build --wheel
