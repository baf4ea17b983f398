"""Exceptions that end a job, and the argument checks that raise them."""

from collections.abc import Collection


class InputError(ValueError):
    """Invalid input that the user can correct. The message names the input and the cause."""


class CancelledError(Exception):
    """The user cancelled the job."""


def validate_choice(choices: Collection[str], value: object, parameter: str) -> str:
    """Return the choice that `value` names, ignoring case and surrounding whitespace."""
    for choice in choices:
        if choice.casefold() == str(value).strip().casefold():
            return choice
    raise InputError(f'{parameter} is "{value}"; choose from {list(choices)}.')


def validate_range(minimum: float, maximum: float, value: float, parameter: str) -> float:
    if not minimum <= value <= maximum:
        bounds = f"from {minimum:,.12g} to {maximum:,.12g}"
        raise InputError(f"{parameter} is {value:,.12g}; it must be {bounds}.")
    return value
