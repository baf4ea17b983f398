"""Read and write vector layers."""
