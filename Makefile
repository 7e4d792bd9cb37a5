PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint servers

install: .venv/.demo

demo: .venv/.demo
	$(BIN)/action-sensor demo

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The RTSP server for tests and benchmarks, which find it here or on the PATH.
servers: .tools/bin/mediamtx

.tools/bin/mediamtx:
	micromamba create -q -y -p $(CURDIR)/.tools -c conda-forge mediamtx

.venv/.demo .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
