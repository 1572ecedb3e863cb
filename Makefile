# Needs only Python 3.11 or later. uv is fetched into .tools, and all else into .venv.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
NPM := cd web && PATH="$(CURDIR)/$(BIN):$$PATH" npm
WEB_APP := src/ensue/api/static/index.html
# Without cached bytecode, every process compiles all its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install test faults fuzz lint lint-python lint-web wheel-check bench docs lock

run: install
	$(BIN)/ensue serve

install: $(WEB_APP)

test: install
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder

faults: install
	$(BIN)/pytest -q -s --full --timeout 1800 tests/faults tests/features/sync

fuzz: install
	$(UV) pip install --quiet --python $(BIN)/python --constraints requirements.lock --group fuzz
	FUZZ_TIMES=30 $(BIN)/pytest -q -s --timeout 1800 tests/language tests/definition tests/fuzz/fuzz_api.py $(ARGS)

lint: lint-python lint-web

lint-python: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: install
	$(BIN)/ensue openapi > web/openapi.json
	$(NPM) run --silent lint

wheel-check: install
	$(BIN)/python -m tests.wheel_check $(UV)

bench: install
	$(UV) pip install --quiet --python $(BIN)/python --constraints requirements.lock --group bench
	$(BIN)/python bench/compare.py $(ARGS)

docs: install
	$(BIN)/ensue schema > docs/automation.schema.json
	$(BIN)/ensue reference > docs/reference.md

lock: $(UV)
	$(UV) pip compile --quiet pyproject.toml --group dev --universal --python-version 3.11 --generate-hashes \
		--no-header --output-file requirements.lock

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

# Installing builds it too, with a Node that comes as a Python wheel.
$(WEB_APP): $(shell find web/src web/index.html -type f ! -name generated.ts) | .venv/installed
	$(NPM) run --silent build

.venv/installed: requirements.lock pyproject.toml web/package-lock.json | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv
	$(UV) pip install --quiet --python $(BIN)/python --requirements requirements.lock
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --reinstall --editable .
	touch $@
