"""RGBA colours shared by output files, styles and reports."""

Colour = tuple[int, int, int, int]

FLOOD_COLOUR: Colour = (24, 98, 172, 255)
DRY_COLOUR: Colour = (236, 205, 140, 255)
PROBABILITY_RAMP: tuple[tuple[float, Colour], ...] = (
    (0.0, (240, 248, 200, 0)),
    (0.05, (214, 238, 190, 70)),
    (0.15, (150, 214, 190, 170)),
    (0.3, (78, 180, 200, 215)),
    (0.5, (36, 132, 190, 235)),
    (0.75, (34, 78, 160, 245)),
    (1.0, (14, 30, 98, 255)),
)
DEPTH_RAMP: tuple[tuple[float, Colour], ...] = (
    (0.0, (200, 228, 248, 0)),
    (0.01, (200, 228, 248, 210)),
    (0.5, (140, 196, 236, 230)),
    (1.0, (84, 158, 218, 240)),
    (2.0, (40, 112, 190, 250)),
    (4.0, (16, 64, 140, 255)),
    (8.0, (6, 24, 72, 255)),
)
DEVIATION_RAMP: tuple[tuple[float, Colour], ...] = (
    (0.0, (255, 246, 224, 230)),
    (0.5, (250, 190, 110, 240)),
    (1.0, (222, 112, 30, 250)),
    (3.0, (100, 34, 4, 255)),
)
# Purple, so that annual probabilities are not taken for those of a reference flood.
ANNUAL_COLOURS: tuple[Colour, ...] = (
    (226, 208, 240, 235),
    (190, 156, 220, 240),
    (150, 102, 192, 245),
    (108, 52, 156, 250),
    (62, 12, 104, 255),
)
LOSS_COLOURS: tuple[Colour, ...] = (
    (254, 224, 150, 255),
    (250, 160, 70, 255),
    (214, 70, 30, 255),
    (120, 10, 20, 255),
)
SHAP_RAMP: tuple[tuple[float, Colour], ...] = (
    (-2.0, (179, 88, 6, 255)),
    (0.0, (247, 247, 247, 255)),
    (2.0, (33, 102, 172, 255)),
)
# Paul Tol's muted palette, which is colour-blind safe.
DRIVER_COLOURS: tuple[Colour, ...] = (
    (136, 204, 238, 255),
    (51, 34, 136, 255),
    (221, 204, 119, 255),
    (136, 34, 85, 255),
    (68, 170, 153, 255),
    (17, 119, 51, 255),
    (153, 153, 51, 255),
    (204, 102, 119, 255),
    (170, 68, 153, 255),
    (221, 221, 221, 255),
)
OUTSIDE_COLOUR: Colour = (213, 94, 0, 170)

ClassPalette = dict[int, tuple[str, Colour]]
LABEL_CLASSES: ClassPalette = {0: ("Dry", DRY_COLOUR), 1: ("Flooded", FLOOD_COLOUR)}
PRONE_CLASSES: ClassPalette = {0: ("Not flood-prone", DRY_COLOUR), 1: ("Flood-prone", FLOOD_COLOUR)}
APPLICABILITY_CLASSES: ClassPalette = {
    1: ("Like the samples", (255, 255, 255, 0)),
    0: ("Unlike them", OUTSIDE_COLOUR),
}
OUTCOME_CLASSES: ClassPalette = {
    1: ("Hit", FLOOD_COLOUR),
    2: ("Miss", (170, 40, 20, 255)),
    3: ("False alarm", (240, 178, 70, 255)),
    4: ("Rightly dry", (232, 232, 228, 255)),
}
ZONE_CLASSES: ClassPalette = {
    1: ("Very low", (247, 247, 232, 255)),
    2: ("Low", (199, 233, 190, 255)),
    3: ("Moderate", (104, 194, 196, 255)),
    4: ("High", (40, 124, 184, 255)),
    5: ("Very high", (24, 44, 128, 255)),
}
