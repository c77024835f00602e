PYTHON ?= python3
CORPUS ?= corpus
FLOWS ?= flows
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
HELD_OUT := onebook deepxss libinjection har_browsing ntrex_prose

.PHONY: demo test lint model held-out-model bench bench-flows corpus

demo: .venv/plain
	$(BIN)/bartizan scan examples/access.log

test: .venv/dev
	$(BIN)/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: corpus
	$(BIN)/bartizan train build/corpus/*.parquet --out src/bartizan/detector/shipped

held-out-model: corpus
	rm $(HELD_OUT:%=build/corpus/%.parquet)
	$(BIN)/bartizan train build/corpus/*.parquet --out build/held-out

corpus: .venv/dev
	$(BIN)/python scripts/prepare_corpus.py $(CORPUS) build/corpus

bench: held-out-model
	$(INSTALL) --requirement bench/requirements.txt
	$(BIN)/python -m bench.payload_speed $(CORPUS)
	$(BIN)/python -m bench.payload_accuracy $(CORPUS) build/held-out

bench-flows: .venv/dev
	$(INSTALL) --requirement bench/requirements.txt
	$(BIN)/python -m bench.oversampling $(FLOWS)
	$(BIN)/python -m bench.flow_speed $(FLOWS)
	$(BIN)/python -m bench.anomalies $(FLOWS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@
