# `make docs` builds this site. It loads nothing from other hosts.
site_name: rcc
site_description: Measure what a soft robot's body can do under a simple controller
site_dir: build/site
# Links then end in .html, so the site also opens from a disk.
use_directory_urls: false

nav:
  - Overview: index.md
  - Start:
      - install.md
      - tutorial.md
      - The demo, in MLflow: walkthrough.md
      - glossary.md
  - How to:
      - how-to/screen-a-finished-run.md
      - how-to/use-your-terrain.md
      - how-to/plug-in-your-search.md
      - how-to/bring-your-trainer.md
      - how-to/use-as-a-fast-evogym.md
      - how-to/run-on-a-cluster.md
      - how-to/check-the-score.md
      - how-to/build-the-robot.md
      - how-to/write-the-paper.md
      - how-to/share-a-study.md
  - Reference:
      - Protocol: protocol.md
      - commands.md
      - options.md
      - studies.md
      - inputs.md
      - tasks.md
      - training.md
      - analysis.md
      - mlflow.md
      - python.md
  - API:
      - api/experiment.md
      - api/bodies.md
      - api/scores.md
      - api/extending.md
      - api/envs.md
  - Evidence:
      - results.md
      - paper-checks.md
      - Atlas: atlas.md
      - performance.md
  - Inside:
      - engine.md
      - architecture.md
      - repository/CONTRIBUTING.md
      - repository/CHANGELOG.md

not_in_nav: |
  /repository/

# theme/repository.py applies these to the folders that it takes in, too.
exclude_docs: |
  /theme/*.py
  __pycache__/
  mlflow.db*
  mlruns/
  mlartifacts/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks:
  - docs/theme/options.py
  - docs/theme/repository.py
watch: [README.md, rcc]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey
extra_css: [theme/manual.css]
extra_javascript: [theme/manual.js]
extra:
  generator: false

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search:
      separator: '[\s\-,:=()\[\]"`/]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/theme/examples.py]
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
