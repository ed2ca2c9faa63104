PYTHON ?= python3
ROUND ?= ../shared/data/rounds/genes
UV := .tools/bin/uv
BIN := .venv/bin
SYNC := $(UV) sync --frozen --inexact --no-python-downloads --python .tools/bin/python

.PHONY: demo install test lint benchmark

demo: install
	$(BIN)/calbc serve --demo

install: $(UV)
	$(SYNC)

test: $(UV)
	$(SYNC) --group test
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest

lint: $(UV)
	$(UV) lock --check --python .tools/bin/python
	$(SYNC) --group lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(UV)
	$(SYNC) --group test
	$(BIN)/python -m benchmarks "$(ROUND)"

# uv gets an environment of its own, so that nothing is installed outside this folder.
$(UV):
	@$(PYTHON) -c 'import sys; sys.exit("calbc needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet --disable-pip-version-check "uv>=0.9"
