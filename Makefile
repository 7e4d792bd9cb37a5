PYTHON ?= python3
BIN := .venv/bin
HOME_ASSISTANT := 2026.10.4
UPGRADE ?= --upgrade

.PHONY: install demo test slow lint constraints wheel arm image home-assistant ros2 servers

install: .venv/.demo

demo: .venv/.demo
	$(BIN)/action-sensor demo

# Many tests wait on live streams, so three run at a time.
test: .venv/.dev
	$(BIN)/pytest -n 3 --dist loadfile -m "not slow"

# Real cameras through the models, the manual's recipes, and daemons under long runs of faults. The daemons take turns.
slow: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Moves the versions that this file installs to the newest, for every supported Python. Run .ci/run afterwards.
constraints: .venv/.dev
	$(BIN)/uv pip compile -q --system-certs --universal --python-version 3.11 --extra dev $(UPGRADE) --no-annotate \
		--no-emit-package pip --no-emit-package setuptools --custom-compile-command "make constraints" \
		-o constraints.txt pyproject.toml

# Installs the wheel on the oldest Python with the oldest libraries, and the last commit by its git URL on the newest.
# Neither uses constraints.txt. Each then names what it sees in a file and in an RTSP stream.
wheel: .venv/.dev .tools/bin/mediamtx build/pythons/3.11/bin/python build/pythons/3.14/bin/python
	$(BIN)/pytest -n 2 tests/deploy/check_wheel.py

# Runs the wheel on an emulated arm64, and compares its events with this machine's. The script says what it needs.
arm: .venv/.dev
	tests/deploy/arm.sh $(BIN)/uv build/arm
	$(BIN)/pytest tests/deploy/check_arm.py

# Builds and runs the CPU image without a Docker engine. The script says what it needs, and how to bake the small detector.
image: .venv/.dev
	tests/deploy/image.sh $(BIN)/pytest

# Runs the MQTT output and the sample automations against the real core of Home Assistant, on loopback.
home-assistant: .venv/.dev build/home-assistant/$(HOME_ASSISTANT)
	$(BIN)/pytest tests/outputs/check_home_assistant.py

# With the core go the libraries of its MQTT integration, which it would otherwise fetch as it starts.
build/home-assistant/$(HOME_ASSISTANT): | .venv/.dev build/pythons/3.14/bin/python
	$(BIN)/uv venv -q --clear --python build/pythons/3.14/bin/python $(@D)
	$(BIN)/uv pip install -q --system-certs --python $(@D) homeassistant==$(@F) paho-mqtt==2.1.0 aiohasupervisor==0.6.0
	@touch $@

# Builds the ROS 2 package, and runs it between real nodes and the daemon, in a network that has only loopback.
ros2: .venv/.dev build/ros2/.installed build/pythons/humble/.installed
	unshare -rn sh -c 'ip link set lo up && $(BIN)/pytest tests/ros2/check_ros2.py'

build/ros2/.installed: tests/ros2/install.sh | .venv/.dev
	$< $(@D)
	@touch $@

# The Python and the two libraries of Ubuntu 22.04, which Humble runs on.
build/pythons/humble/.installed: | .venv/.dev
	micromamba create -q -y -p $(CURDIR)/$(@D) -c conda-forge python=3.10
	$(BIN)/uv pip install -q --system-certs --python $(@D)/bin/python pyzmq==22.3.0 msgpack==1.0.3
	@touch $@

# The RTSP and mail servers, Compose, kubectl and Firefox's driver. Tests and benchmarks find them here or on the PATH.
TOOLS := $(addprefix .tools/bin/,mediamtx mailpit docker-compose kubectl geckodriver)
servers: $(TOOLS) .tools/ipycam

# An ONVIF camera. Its dependencies would bring a second OpenCV.
.tools/ipycam: | $(TOOLS) $(BIN)/pip
	$(BIN)/pip install -q --no-deps --target $@ ipycam==1.3.0

$(TOOLS) &:
	micromamba $(if $(wildcard .tools/conda-meta),install,create) -q -y -p $(CURDIR)/.tools -c conda-forge \
		mediamtx mailpit docker-compose kubernetes-client geckodriver

build/pythons/%/bin/python:
	micromamba create -q -y -p $(CURDIR)/build/pythons/$* -c conda-forge python=$*

.venv/.demo .venv/.dev: .venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
