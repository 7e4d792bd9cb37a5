PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint wheel image servers

install: .venv/.demo

demo: .venv/.demo
	$(BIN)/action-sensor demo

# Many tests wait on live streams, so two run at a time.
test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Installs the wheel on the oldest Python with the oldest libraries, and the last commit by its git URL on the newest.
# Each then names what it sees in a file and in an RTSP stream.
wheel: .venv/.dev .tools/bin/mediamtx build/pythons/3.11/bin/python build/pythons/3.14/bin/python
	$(BIN)/pytest tests/deploy/check_wheel.py

# Builds and runs the CPU image without a Docker engine. The script says what it needs.
image: .venv/.dev
	tests/deploy/image.sh $(BIN)/pytest

# The RTSP and mail servers, Compose and kubectl, for tests and benchmarks, which find them here or on the PATH.
servers: .tools/bin/mediamtx .tools/bin/mailpit .tools/bin/docker-compose .tools/bin/kubectl

.tools/bin/mediamtx .tools/bin/mailpit .tools/bin/docker-compose .tools/bin/kubectl &:
	micromamba $(if $(wildcard .tools/conda-meta),install,create) -q -y -p $(CURDIR)/.tools -c conda-forge \
		mediamtx mailpit docker-compose kubernetes-client

build/pythons/%/bin/python:
	micromamba create -q -y -p $(CURDIR)/build/pythons/$* -c conda-forge python=$*

.venv/.demo .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
