# The peers that scripts/benchmark.py times. They stay out of the QGIS environment.
name: flood-susceptibility-peers
channels:
  - conda-forge
dependencies:
  - python=3.12
  - whitebox_tools
  - pip
  - pip:
      - topotoolbox
      - pyflwdir
      - scikit-learn
      - mgwr
      - PyGRF
      - shap
      - threadpoolctl
