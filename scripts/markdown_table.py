"""Print a Markdown table for the docs, flushing each row as it is produced."""

from collections.abc import Iterable


def print_table(title: str, rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n")
    for index, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if index == 0:
            print("| --- " * len(row) + "|")
