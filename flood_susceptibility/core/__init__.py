"""Errors, progress and execution. The names that most modules need are exported here."""

from .errors import CancelledError, InputError, validate_choice, validate_range
from .executor import make_slices
from .formatting import format_list, format_value
from .job import SILENT, Job
