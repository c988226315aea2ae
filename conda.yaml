# The environment of `mlflow run`, `make demo` and `make test`. A test keeps it in step with pyproject.toml.
name: rcc
channels:
  - conda-forge
dependencies:
  - python=3.10 # the last that evogym has wheels for
  - numpy<2
  - pytorch-cpu
  - glew # brings libGL on Linux, which evogym links; libgl itself exists on no other platform
  - pandas>=2.1
  - pip
  - pip:
      - click>=8.2
      - cloudpickle
      - cmaes
      - distributed
      - evogym==2.0.0
      - filelock
      - gymnasium
      - jinja2
      - matplotlib
      - mlflow>=3
      - numba
      - optuna>=4
      - pillow>=10.1
      - psutil
      - pyarrow>=14.0.1
      - pydantic>=2
      - pymoo>=0.6.2
      - pyyaml
      - rich
      - scikit-learn
      - scipy>=1.15
      - setuptools<81
      - stable-baselines3>=2.4
      - statsmodels
      - threadpoolctl
