"""The toolbox group "Zones and exposure"."""
