"""Format values for messages."""

from collections.abc import Iterable


def format_value(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def format_list(values: Iterable[object], max_count: int = 12) -> str:
    texts = [format_value(value) if isinstance(value, float) else f'"{value}"' for value in values]
    return ", ".join(texts[:max_count]) + (", ..." if len(texts) > max_count else "")
