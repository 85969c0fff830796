PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# mypy and import-linter do not follow pyproject.toml's package-dir, so they read a tree of links.
TREE := build/tree

.PHONY: demo test quick lint types layers tree

demo: $(INSTALLED)
	rm -rf build/demo && mkdir -p build/demo
	cd build/demo && ../../$(BIN)/posterity init --example contrasts && ../../$(BIN)/posterity run contrasts.toml

test: $(INSTALLED)
	$(BIN)/pytest

quick: $(INSTALLED)
	$(BIN)/pytest -m "not slow"

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: tree
	cd $(TREE) && ../../$(BIN)/mypy --strict --config-file ../../pyproject.toml -p posterity

layers: tree
	cd $(TREE) && ../../$(BIN)/lint-imports --no-cache --config ../../pyproject.toml

tree: $(INSTALLED)
	mkdir -p $(TREE)/posterity && find $(TREE)/posterity -maxdepth 1 -type l -delete
	ln -s $(addprefix $(CURDIR)/,$(wildcard posterity/*) examples flows stan storage tasks) $(TREE)/posterity

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
