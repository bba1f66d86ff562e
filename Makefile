PYTHON ?= python3
BIN := .venv/bin
# The tests read only its chat templates, so it comes without PyTorch and the rest.
TEMPLATES := --no-deps trl==1.21.0
# tests/conftest.py groups and orders the tests. Each process takes about 3 GB.
IN_PARALLEL := --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

.PHONY: run test test-floors lint bench compiled

run: .venv/has-app
	$(BIN)/tokviz serve

# One process more than there are cores works while browser tests wait.
test: .venv/has-dev compiled
	$(BIN)/pytest $(IN_PARALLEL) --numprocesses $$(($$(getconf _NPROCESSORS_ONLN) + 1))

# The library's and the command's tests, on the lowest versions that requirements.txt allows.
test-floors: .venv/has-dev compiled
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python build/floors
	$(BIN)/uv pip install --quiet --compile-bytecode --python build/floors --resolution lowest-direct -r requirements.txt
	$(BIN)/uv pip install --quiet --python build/floors --editable . gguf google-genai hypothesis pytest pytest-xdist ttok
	$(BIN)/uv pip install --quiet --python build/floors $(TEMPLATES)
	build/floors/bin/pytest $(IN_PARALLEL) --numprocesses auto -m 'not newest' --ignore tests/app --ignore tests/scripts

lint: .venv/has-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m tools.write_shapes
	npx biome ci
	npx tsc

bench: .venv/has-bench compiled
	$(BIN)/python -m benchmarks $(ROWS)

# Where Python writes no bytecode, every process would compile an editable install again.
compiled: | $(BIN)/python
	$(BIN)/python -m compileall -q tokviz

node_modules/.package-lock.json: package.json
	npm install
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

# uv is several times as quick as pip, but reads none of its settings. So pip installs where those
# name an index, or if uv fails. Python compiles each module on first use, unless it is told not to.
.venv/has-app: requirements.txt pyproject.toml | $(BIN)/python
	! $(BIN)/pip config list | grep -qE '\.(index-url|no-index)=' \
		&& $(BIN)/pip install --quiet uv \
		&& $(BIN)/uv pip install --python .venv $(if $(PYTHONDONTWRITEBYTECODE),--compile-bytecode) --editable . \
		|| $(BIN)/pip install --editable .
	touch $@

.venv/has-dev: requirements/dev.txt requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --editable '.[dev]'
	$(BIN)/pip install $(TEMPLATES)
	touch $@

.venv/has-bench: requirements/bench.txt requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --editable '.[bench]'
	touch $@
