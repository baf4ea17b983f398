"""Validates enum parameters. QGIS matches case, and reads any other value as the default."""

from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext

from ...core import validate_choice


def normalize_choices(
    algorithm: QgsProcessingAlgorithm, parameters: dict[str, Any], context: QgsProcessingContext
) -> dict[str, Any]:
    """Return `parameters` with canonical enum values, or raise InputError with the choices."""
    normalized = dict(parameters)
    for definition in algorithm.parameterDefinitions():
        name = definition.name()
        if definition.type() != "enum" or name not in parameters:
            continue
        text = ",".join(algorithm.parameterAsStrings(parameters, name, context))
        if not text:
            normalized[name] = definition.defaultValue()
        elif definition.allowMultiple():
            options = definition.options()
            normalized[name] = [validate_choice(options, item, name) for item in text.split(",")]
        else:
            normalized[name] = validate_choice(definition.options(), text, name)
    return normalized
