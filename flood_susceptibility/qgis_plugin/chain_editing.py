"""A toolbox menu entry, because QGIS offers "Edit Model" only for its own providers' models."""

from processing.gui.ContextAction import ContextAction
from processing.modeler.ModelerDialog import ModelerDialog
from qgis.core import QgsProcessingModelAlgorithm

from .parameters.factories import tr


class EditChain(ContextAction):
    def __init__(self) -> None:
        super().__init__()
        self.name = tr("Edit a Copy in the Model Designer…")

    def isEnabled(self) -> bool:
        item = self.itemData
        is_model = isinstance(item, QgsProcessingModelAlgorithm)
        return is_model and item.id().startswith("floodsusceptibility:")

    def execute(self) -> None:
        model_copy = QgsProcessingModelAlgorithm()  # no path: saving cannot alter the bundled file
        model_copy.loadVariant(self.itemData.toVariant())
        dialog = ModelerDialog.create(model_copy)
        dialog.show()
        dialog.activate()
