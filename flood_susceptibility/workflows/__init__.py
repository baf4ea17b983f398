"""File-to-file workflows: the Python API. Each takes a `Job` for progress, logging and threads."""
