# Each target builds its own environment in .venv: from conda.yaml if a conda tool is at hand, else with pip.
ENV := $(CURDIR)/.venv
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
PYTHON ?= $(firstword $(foreach v,3.10 3.13 3.12 3.11,$(shell python$(v) -c 'print("python$(v)")' 2>/dev/null)) python3)
RUN := PATH="$(ENV)/bin:$$PATH" MLFLOW_DISABLE_TELEMETRY=true

.PHONY: demo test ui env

demo: env
	$(RUN) rcc demo

test: .venv/.dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) pytest --numprocesses=2 --dist=loadgroup

ui: env
	$(RUN) mlflow ui --backend-store-uri "$${MLFLOW_TRACKING_URI:-sqlite:///mlflow.db}"

env: .venv/.ready

.venv/.ready: conda.yaml pyproject.toml
	rm -rf .venv
ifeq ($(CONDA),)
	$(PYTHON) -m venv .venv
else
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file conda.yaml
endif
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.ready
	.venv/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@
