PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/has-app
	$(BIN)/tokviz serve

test: .venv/has-dev
	$(BIN)/pytest

lint: .venv/has-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m tools.write_shapes
	npx biome ci
	npx tsc

# pip compiled the peers. An editable install is compiled on each run if Python writes no bytecode.
bench: .venv/has-bench
	$(BIN)/python -m compileall -q tokviz
	$(BIN)/python -m benchmarks $(ROWS)

node_modules/.package-lock.json: package.json
	npm install
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-app: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --editable .
	touch $@

.venv/has-%: requirements/%.txt requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --editable '.[$*]'
	touch $@
