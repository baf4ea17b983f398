"""Depth-damage curves of the Joint Research Centre. The toolbox imports this: it needs no library.

Huizinga, de Moel and Szewczyk (2017), Global flood depth-damage functions, doi:10.2760/16510.
docs/depth-and-loss.md says how the figures were checked.
"""

JRC_DEPTHS_M = (0, 0.5, 1, 1.5, 2, 3, 4, 5, 6)
JRC_DAMAGES = {
    "JRC Africa residential": (0, 0.22, 0.38, 0.53, 0.64, 0.82, 0.90, 0.96, 1),
    "JRC Asia residential": (0, 0.33, 0.49, 0.62, 0.72, 0.87, 0.93, 0.98, 1),
    "JRC Central and South America residential": (0, 0.49, 0.71, 0.84, 0.95, 0.98, 1, 1, 1),
    "JRC Europe residential": (0, 0.25, 0.40, 0.50, 0.60, 0.75, 0.85, 0.95, 1),
    "JRC Europe commercial": (0, 0.15, 0.30, 0.45, 0.55, 0.75, 0.90, 1, 1),
    "JRC Europe industrial": (0, 0.15, 0.27, 0.40, 0.52, 0.70, 0.85, 1, 1),
    "JRC North America residential": (0.20, 0.44, 0.58, 0.68, 0.78, 0.85, 0.92, 0.96, 1),
    "JRC Oceania residential": (0, 0.48, 0.64, 0.71, 0.79, 0.93, 0.97, 0.98, 1),
}
