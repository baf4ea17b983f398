"""The toolbox group "Terrain and factors"."""
