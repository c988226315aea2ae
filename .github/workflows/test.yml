name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    # This image has Chrome on its path, for the browser tests.
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      # With micromamba on the path, make builds the environment of conda.yaml.
      - uses: mamba-org/setup-micromamba@v2
      - name: Install LaTeX, which the tests compile the paper's tables with
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends texlive-latex-base texlive-latex-recommended
      - run: make test
