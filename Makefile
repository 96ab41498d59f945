PYTHON ?= python3
BIN := .venv/bin
MCD := $(BIN)/mcd
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
AUTHOR := paper-long paper-deep paper-grid
EXPERIMENTS := co2 digits explore kernel

.PHONY: help run test lint reproduce author-tables figures bench reproduce-all
.NOTPARALLEL:

help: ## list these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "%-15s%s\n", $$1, $$2}' Makefile

run: .venv/core ## benchmark MC dropout on Boston
	$(MCD) run dataset=boston

test: .venv/dev ## run the tests
	$(BIN)/pytest

lint: .venv/dev ## run ruff and mypy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Tables are written for the datasets that could be had; a missing one still fails the target.
reproduce: .venv/core ## run paper and bayesopt on nine datasets, into results/
	@$(MCD) run --recipe experiments/reproduce.yaml; status=$$?; set -e; \
	for format in md csv tex; do \
	  $(MCD) report runs/reproduce --method paper bayesopt --published --out results/reproduce.$$format; \
	done; \
	for figure in published calibration; do \
	  $(MCD) report runs/reproduce --method paper bayesopt --figure $$figure --out results/$$figure.png; \
	done; \
	exit $$status

author-tables: reproduce ## run the author's three later protocols too, and compare all four
	@status=0; \
	for protocol in $(AUTHOR); do $(MCD) run --recipe experiments/$$protocol.yaml || status=$$?; done; \
	$(MCD) report runs/reproduce $(AUTHOR:%=runs/%) --agreement --out results/agreement.md && exit $$status

figures: .venv/dev ## run the paper's other experiments, into results/experiments/
	for name in $(EXPERIMENTS); do $(MCD) experiment $$name --out results/experiments || exit; done

bench: .venv/bench ## time the engines against PyTorch and JAX, into results/speed.md
	$(BIN)/python benchmarks/engines.py > .venv/speed.md
	mv .venv/speed.md results/speed.md

reproduce-all: author-tables figures bench ## regenerate everything in results/

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/dev .venv/bench: .venv/%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ .venv/core
