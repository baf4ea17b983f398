"""The choices of the DEM parameters. The toolbox imports this, so it needs no library."""

AUTOMATIC = "Automatic"
ELEVATION_UNITS = {
    "Metres": 1.0,
    "Feet": 0.3048,
    "US survey feet": 1200 / 3937,
    "Decimetres": 0.1,
    "Centimetres": 0.01,
    "Millimetres": 0.001,
}
INFLOW_MODES = (AUTOMATIC, "None")
ZERO_MEANINGS = (AUTOMATIC, "Land")
