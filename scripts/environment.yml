# The development environment. With conda: conda env create -f scripts/environment.yml
name: flood-susceptibility
channels:
  - conda-forge
dependencies:
  - qgis=3.44
  - python=3.12
  - sqlite>=3.45  # without it the solver pairs an old sqlite with a new libsqlite, and QGIS fails to load
  - numpy
  - scipy
  - scikit-learn
  - matplotlib-base
  - jinja2
  - distributed
  - pytest
  - hatchling
  - pip
  - pip:
      - pytest-qgis>=5,<6
      - ruff==0.17.8
      - mypy==2.5.0
      - bandit
      - flake8-qgis
