"""Log messages, progress reporting and cancellation."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Self, TypeVar

from .errors import CancelledError

Item = TypeVar("Item")


def _ignore_value(_: object) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Progress:
    log: Callable[[str], None] = _ignore_value
    warn: Callable[[str], None] = _ignore_value
    on_progress: Callable[[float], None] = _ignore_value
    is_cancelled: Callable[[], bool] = lambda: False

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled():
            raise CancelledError

    def report_progress(self, fraction: float) -> None:
        self.raise_if_cancelled()
        self.on_progress(fraction)

    def iter_cancellable(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            self.raise_if_cancelled()
            yield item

    def iter_with_progress(self, items: Sequence[Item]) -> Iterator[Item]:
        for index, item in enumerate(items):
            self.report_progress(index / len(items))
            yield item

    def split(self, *weights: float) -> list[Self]:
        """Return one copy per step, each reporting into its weighted part of the progress."""
        total = sum(weights)
        bounds = pairwise(accumulate((weight / total for weight in weights), initial=0.0))
        return [self._restrict_range(start, end) for start, end in bounds]

    def _restrict_range(self, start: float, end: float) -> Self:
        return replace(self, on_progress=lambda f: self.on_progress(start + f * (end - start)))

    def disable_progress(self) -> Self:
        """Return a copy for a step whose progress the caller reports."""
        return replace(self, on_progress=_ignore_value)
