"""One feature of a stack or a model, and how it was derived."""

import math
from dataclasses import dataclass

# Measures without a stream threshold that depend on flow routing.
_ROUTED_MEASURES = {"contributing_area", "wetness_index", "stream_power", "depression_depth"}


@dataclass(frozen=True)
class Band:
    """One feature of a stack or a model.

    `measure` identifies its derivation (empty if unknown), at a stream threshold or window size.
    """

    name: str
    unit: str = ""
    categorical: bool = False
    measure: str = ""
    stream_area_km2: float | None = None
    window_m: float | None = None
    mapped_rivers: bool = False
    # The threshold that was used instead, where no cell of the DEM drains `stream_area_km2`.
    reduced_stream_area_km2: float | None = None
    inflows: bool = False  # whether rivers that enter the DEM were routed
    inflow_points: bool = False  # whether the user gave some of them

    @property
    def routing_inputs(self) -> list[str]:
        """The parameters that changed its values, which requires a flow-routing measure."""
        if not self.stream_area_km2 and self.measure not in _ROUTED_MEASURES:
            return []
        return ["RIVERS"] * self.mapped_rivers + ["INFLOWS"] * self.inflows

    def describe_derivation(self) -> str:
        parts = [self.measure]
        if self.stream_area_km2 is not None:
            parts.append(f"streams from {self.stream_area_km2:.4g} km²")
        elif self.window_m is not None:
            parts.append(f"window of {self.window_m:,.0f} m")
        if self.reduced_stream_area_km2 is not None:
            parts.append(f"reduced to {self.reduced_stream_area_km2:.4g} km²")
        return ", ".join(parts + [f"with {name}" for name in self.routing_inputs])

    def has_same_derivation(self, other: "Band") -> bool:
        """Return False only if both derivations are known, and differ (scales by over 5%)."""
        if not (self.measure and other.measure):
            return True
        scales = ((self.stream_area_km2, other.stream_area_km2), (self.window_m, other.window_m))
        if self.routing_inputs != other.routing_inputs:
            return False
        return self.measure == other.measure and all(
            math.isclose(first or 0, second or 0, rel_tol=0.05) for first, second in scales
        )
