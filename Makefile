PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lock

demo: .venv/installed
	$(BIN)/accentor-collect demo $(ARGS)

test: .venv/installed
	$(BIN)/pytest -n 2 $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Torch goes first and brings what its build needs, so that the lock file suits CPU and CUDA alike.
.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: set PYTHON.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check $$(grep -E '^(torch|uv)==' requirements.lock)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --no-deps -r requirements.lock -e .
	touch $@

lock: .venv/installed
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 \
	  --no-header --no-annotate --constraint <(echo torch==2.13.0) \
	  | grep -vE '^(nvidia-|cuda-|triton)' > requirements.lock

lock: SHELL := bash
