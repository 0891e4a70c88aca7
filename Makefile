PYTHON ?= python3
BIN := .venv/bin
COMPILE_KERNELS := $(BIN)/python -c 'from indexer.whoosh_engine.warming import *; warm_kernels()'

.PHONY: demo install test lint services services-stop bench generated

demo: install
	$(BIN)/specseek demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

services: .venv/installed-dev
	$(BIN)/python -m tests.services start

services-stop: .venv/installed-dev
	$(BIN)/python -m tests.services stop

bench: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks.compare $(ARGS)

# Rewrites schema.sql, requirements.txt and the reference pages from the code.
generated: .venv/installed-dev
	$(BIN)/specseek schema > schema.sql
	$(BIN)/python -m tests.generated

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "specseek needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	$(COMPILE_KERNELS)
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(COMPILE_KERNELS)
	touch $@ .venv/installed
