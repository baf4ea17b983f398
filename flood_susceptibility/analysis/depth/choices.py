"""The choices and texts of the depth tools. The toolbox imports this, so it needs no library."""

DEPTH, WATER_LEVEL, EXTENT = MAP_TYPES = ("Depth", "Water level", "Extent")
SCREENING_NOTE = (
    "This is screening, not hydraulics: it knows nothing of flow, culverts or failing defences."
)
