# The oldest QGIS and Python libraries that the plugin supports. CI runs the tests here too.
name: flood-susceptibility-oldest
channels:
  - conda-forge
dependencies:
  - qgis=3.40
  - python=3.11
  - sqlite>=3.45
  - numpy=1.26
  - scipy=1.11
  - scikit-learn=1.3
  - matplotlib-base=3.7
  - jinja2
  - pytest
  - hatchling
  - pip
  - pip:
      - pytest-qgis>=5,<6
