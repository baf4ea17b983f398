# The tiled peer that scripts/benchmark.py times. It needs NumPy 1, unlike the other peers.
name: flood-susceptibility-overflow
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy<2
  - numba
  - gdal
  - sqlite>=3.45  # as in environment.yml
  - pip
  - pip:
      - overflow-hydro
