PYTHON ?= python3
BIN := .venv/bin
PYTHON_VERSION := $(shell cat .python-version)
INSTALL := $(BIN)/pip install --only-binary :all: -c requirements.lock
CHECK_PYTHON := import sys; found = sys.version_info[:2]; \
	found >= tuple(map(int, "$(PYTHON_VERSION)".split("."))) or sys.exit( \
	"Logreg Lab needs Python $(PYTHON_VERSION), but $(PYTHON) is %d.%d. Try: make run PYTHON=python$(PYTHON_VERSION)" % found)

.PHONY: run test lint bench picture lock

run: .venv/app
	$(BIN)/python -m logreg.cli $(OPTIONS)

# The workers share the cores, where idle BLAS threads would spin. The tests' many subprocesses share cached bytecode.
test: .venv/dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
		$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/dev node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

bench: .venv/dev
	$(BIN)/python -m benchmarks

picture: .venv/dev
	$(BIN)/python -m docs.record

# Exact versions for every platform. OPTIONS=--upgrade takes the newest that are allowed.
lock: .venv/dev
	$(BIN)/uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --only-binary :all: --no-annotate \
		--custom-compile-command "make lock" requirements.txt requirements-dev.txt --output-file requirements.lock $(OPTIONS)

# The stamp has the version in its name, so that an environment made by an older Python is replaced.
.venv/python-$(PYTHON_VERSION):
	@$(PYTHON) -c '$(CHECK_PYTHON)'
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/app: requirements.txt requirements.lock .venv/python-$(PYTHON_VERSION)
	$(INSTALL) -r requirements.txt
	touch $@

.venv/dev: requirements-dev.txt .venv/app
	$(INSTALL) -r requirements-dev.txt
	touch $@

node_modules: package.json
	npm install --engine-strict --no-package-lock --no-audit --no-fund
	touch $@
