"""A bundled Processing model, which checks its parameters as the plugin's algorithms do."""

from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingModelAlgorithm

from .algorithm import check_parameter_values


class Chain(QgsProcessingModelAlgorithm):
    def createInstance(self) -> "Chain":
        chain = Chain()
        chain.loadVariant(self.toVariant())
        return chain

    def checkParameterValues(
        self, parameters: dict[str, Any], context: QgsProcessingContext
    ) -> tuple[bool, str]:
        return check_parameter_values(self, parameters, context)
