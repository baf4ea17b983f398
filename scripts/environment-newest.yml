# The newest Python and libraries, for which QGIS has no build. CI runs the tests that need no QGIS.
name: flood-susceptibility-newest
channels:
  - conda-forge
dependencies:
  - python=3.14
  - python-gil  # excludes the free-threaded build
  - gdal
  - sqlite>=3.45  # as in environment.yml
  - numpy
  - scipy
  - matplotlib-base
  - jinja2
  - distributed
  - pytest
  - hatchling
  - pip
  - pip:
      - scikit-learn  # conda-forge lags a release behind
