# The environment of `mlflow run`, `make demo` and `make test`.
# Tests keep it in step with pyproject.toml and constraints.txt.
name: rcc
channels:
  - conda-forge
dependencies:
  - python=3.10 # the last that evogym has wheels for
  - glew # brings libGL on Linux, which evogym links; libgl itself exists on no other platform
  - numpy=1.26.4
  - pandas=2.3.3
  - pyarrow=24.0.0 # its wheel would load the system's C++ library, which is too old for conda's torch
  - pytorch-cpu=2.10.0
  - setuptools=80.10.2
  - pip
  - pip:
      - --constraint constraints.txt
      - chardet
      - click
      - cloudpickle
      - cmaes
      - distributed
      - evogym; python_version == '3.10' and (platform_machine == 'x86_64' or platform_machine == 'AMD64' or sys_platform == 'darwin')
      - filelock
      - gymnasium
      - inflate64
      - jinja2
      - matplotlib
      - mlflow
      - numba
      - optuna
      - pillow
      - plotly
      - psutil
      - pydantic
      - pymoo
      - pyyaml
      - ribs
      - rich
      - scikit-learn
      - scipy
      - stable-baselines3
      - statsmodels
      - threadpoolctl
