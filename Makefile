PYTHON ?= python3
export PYTHON
export PATH := $(CURDIR)/.venv/bin:$(PATH)

BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable
COMPILED := $(shell find engine orchestrator -name '*.pyx' -o -name '*.px[di]')

.PHONY: demo test bench lint protos redis

demo: .venv/built redis
	$(BIN)/python examples/demo.py

test: .venv/built-with-extras redis
	scripts/need chromium npm haproxy
	$(BIN)/pytest $(ARGS)

bench: .venv/built-with-extras redis
	scripts/need npm haproxy
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/built-with-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter %.pyx,$(COMPILED))
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

protos: .venv/built-with-extras
	scripts/generate-protos orchestrator

redis:
	@scripts/need redis

$(BIN)/pip:
	scripts/need python
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/built-with-extras: pyproject.toml setup.py constraints.txt $(COMPILED) | $(BIN)/pip
	$(INSTALL) '.[train,pettingzoo,dev]'
	touch $@ .venv/built
