PYTHON ?= python3
BIN := .venv/bin
MALLOC := MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456
PYTEST := OMP_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE $(MALLOC) $(BIN)/pytest --durations 15

# Only what is imported gets compiled, and once, not anew in each of Ray's processes.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow browser lint suite

demo: .venv/ready
	$(BIN)/prag demo

test:
	$(MAKE) --jobs 2 .venv/ready browser
	@if [ -e .no-browser ]; then rm .no-browser; $(BIN)/playwright install chromium; fi
	$(MAKE) --jobs 2 lint suite

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

suite:
	$(PYTEST) -m 'not slow' --numprocesses 2 --dist loadgroup

# Whole runs that are killed or lose a node, a deployed service, and a few long trainings.
test-slow: .venv/ready
	$(PYTEST) -m slow

# One test drives a browser: one that is installed, Debian's if this is root, or Playwright's.
browser:
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
	  || { [ -w /var/lib/apt ] && apt-get update -qq \
	       && apt-get install -qq --no-install-recommends chromium > /dev/null; } \
	  || touch .no-browser

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	touch $@
