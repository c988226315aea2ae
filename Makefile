# Each target builds the environment that it needs: with a conda tool if one is at hand, else with pip.
# docs/install.md describes them.
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
PYTHON ?= $(firstword $(foreach v,3.10 3.13 3.12 3.11,$(shell python$(v) -c 'print("python$(v)")' 2>/dev/null)) python3)

export MLFLOW_DISABLE_TELEMETRY := true
# The tests start many processes, which should not each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

inside = PATH="$(CURDIR)/$(1)/bin:$$PATH"
conda_create = "$(CONDA)" create --yes --quiet --prefix "$(CURDIR)/$(1)" --override-channels --channel conda-forge
PYTEST := pytest --numprocesses=2 --dist=loadgroup --durations=10
# Once, ahead of the tests, whose processes would otherwise each compile them.
COMPILE_KERNELS := python -c "from rcc.proof import prove; print(prove())"
# The versions in constraints.txt are for Python 3.10 alone.
CONSTRAINTS = $$(.venv/bin/python -c 'import sys; print("-c constraints.txt" if sys.version_info < (3, 11) else "")')

# The part of the tests that also runs on other versions of Python and of the libraries.
ON_OTHER_VERSIONS := tests/released tests/test_docstrings.py tests/policy/test_same_bits.py tests/tasks/test_all_tasks.py \
	tests/evogym \
	-k "not (older_processor or test_all_tasks) or (recorded_hashes and not wave and not trot)"

.PHONY: demo ui env docs lint quick test test-newest test-oldest constraints

demo: env
	$(call inside,.venv) rcc demo
	@echo 'To run rcc yourself: export PATH="$(CURDIR)/.venv/bin:$$PATH"'

ui: env
	$(call inside,.venv) mlflow ui --backend-store-uri "$${MLFLOW_TRACKING_URI:-sqlite:///mlflow.db}"

env: .venv/.ready

# Material's banner is about MkDocs 2, which its own requirements exclude.
docs: .venv/.dev
	$(call inside,.venv) NO_MKDOCS_2_WARNING=1 mkdocs build --strict

lint: .venv/.dev
	$(call inside,.venv) ruff check .
	$(call inside,.venv) ruff format --check .
	$(call inside,.venv) mypy
	$(call inside,.venv) lint-imports

quick: lint
	$(call inside,.venv) $(COMPILE_KERNELS)
	$(call inside,.venv) $(PYTEST) @tests/quick.txt

test: lint docs .venv/.dev
	$(call inside,.venv) $(COMPILE_KERNELS)
	$(call inside,.venv) $(PYTEST)

test-newest: .venv-newest/.dev
	$(call inside,.venv-newest) $(COMPILE_KERNELS)
	$(call inside,.venv-newest) $(PYTEST) $(ON_OTHER_VERSIONS)

test-oldest: .venv-oldest/.dev
	$(call inside,.venv-oldest) $(PYTEST) $(ON_OTHER_VERSIONS) tests/tracking/test_registry.py

constraints:
	head -n 2 constraints.txt > .venv/constraints.txt
	.venv/bin/python -m pip list --format=freeze --exclude-editable --exclude pip --exclude wheel >> .venv/constraints.txt
	mv .venv/constraints.txt constraints.txt

.venv/.ready: conda.yaml constraints.txt pyproject.toml
	rm -rf .venv
ifeq ($(CONDA),)
	$(PYTHON) -m venv .venv
else
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.venv" --file conda.yaml
endif
	.venv/bin/python -m pip install --quiet $(CONSTRAINTS) --editable .
	touch $@

.venv/.dev: .venv/.ready
	.venv/bin/python -m pip install --quiet $(CONSTRAINTS) --editable ".[dev]"
	touch $@

# Python 3.13, and so no evogym, with the newest libraries. conda.yaml says why pyarrow comes from conda.
.venv-newest/.dev: pyproject.toml
	rm -rf .venv-newest
ifeq ($(CONDA),)
	python3.13 -m venv .venv-newest
else
	$(call conda_create,.venv-newest) python=3.13 pip pyarrow pytorch-cpu
endif
	.venv-newest/bin/python -m pip install --quiet --no-compile --editable ".[test]"
	touch $@

# Python 3.10, with the lowest version of each library that pyproject.toml allows. Each is asked for exactly:
# a resolver that merely prefers low versions takes a later one wherever that spares it a conflict.
.venv-oldest/.dev: pyproject.toml
	rm -rf .venv-oldest
ifeq ($(CONDA),)
	python3.10 -m venv .venv-oldest
else
	$(call conda_create,.venv-oldest) python=3.10 pip glew
endif
	.venv-oldest/bin/python -m pip install --quiet uv
	sed -nE 's/^ +"([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > .venv-oldest/lowest.txt
	.venv-oldest/bin/uv pip install --quiet --compile-bytecode --python .venv-oldest \
		--constraint .venv-oldest/lowest.txt --editable ".[test]"
	touch $@
