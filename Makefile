PYTHON ?= python3
ROUND ?= ../shared/data/rounds/genes
UV := .tools/bin/uv
BIN := .venv/bin
SYNC := $(UV) sync --frozen --inexact --no-python-downloads --python .tools/bin/python
# A file's tests share a server, so they stay in one process.
PYTEST := PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo install test test-production lint benchmark

demo: install
	$(BIN)/calbc serve --demo

install: $(UV)
	$(SYNC)

test: $(UV)
	$(SYNC) --group test --extra spacy
	$(PYTEST)

# The server's tests again, on PostgreSQL and Redis.
test-production: $(UV)
	$(SYNC) --group test
	CALBC_TEST_STACK=production $(PYTEST) tests/server

lint: $(UV)
	$(UV) lock --check --python .tools/bin/python
	$(SYNC) --group lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(UV)
	$(SYNC) --group peers
	$(BIN)/python -m benchmarks "$(ROUND)" $(OPTIONS)

# uv gets an environment of its own, so that nothing is installed outside this folder.
$(UV):
	@$(PYTHON) -c 'import sys; sys.exit("calbc needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet --disable-pip-version-check "uv>=0.9"
