"""Write the ready-made modeler chains into resources/chains."""

from dataclasses import dataclass, field
from typing import Any

from environments import ROOT, restart_in_environment

restart_in_environment()

from qgis.core import (
    Qgis,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF

from flood_susceptibility.estimators.registry import FOREST, GW_FOREST, GW_LOGISTIC, LOGISTIC
from plugin_session import load_provider

Source = QgsProcessingModelChildParameterSource
GROUP = "9. Ready-made chains"


@dataclass(frozen=True)
class Step:
    algorithm: str
    exposed: str = ""  # names of the parameters that become inputs of the chain
    linked: dict[str, str] = field(default_factory=dict)  # to "algorithm" or "algorithm.OUTPUT_X"
    fixed: dict[str, Any] = field(default_factory=dict)
    output_titles: dict[str, str] = field(default_factory=dict)
    defaults: dict[str, Any] = field(default_factory=dict)  # for the exposed parameters


FLOODS = "FLOODS STUDY_AREA FLOOD_FIELD FLOOD_VALUES NODATA_MEANS"
CHAINS = {
    "Few labels to map": (
        "The workflow of Gnecco et al. (2017): six terrain features, a few labels from a flood "
        "map of the main rivers, many unlabeled points, and a Laplacian SVM.",
        Step("terrainfeatures", "DEM", fixed={"FEATURE_SET": "Classic six"}),
        Step(
            "samplelabeled",
            f"{FLOODS} COUNT",
            {"STACK": "terrainfeatures"},
            {"COVERAGE": "Main rivers only"},
            {"OUTPUT": "Labels"},
            {"COUNT": 100},
        ),
        Step("sampleunlabeled", linked={"STACK": "terrainfeatures"}),
        Step(
            "trainlapsvm",
            linked={
                "STACK": "terrainfeatures",
                "SAMPLES": "samplelabeled",
                "UNLABELED": "sampleunlabeled",
            },
            output_titles={"OUTPUT_REPORT": "Report"},
        ),
        Step(
            "predictraster",
            linked={"STACK": "terrainfeatures", "MODEL": "trainlapsvm.OUTPUT_MODEL"},
            output_titles={"OUTPUT": "Susceptibility"},
        ),
    ),
    "Events to scored catchments": (
        "The workflow of Yao et al. (2023): catchments with their factors, labeled by flood "
        "events; two global and two local models compared; and every catchment scored by the "
        "best. With rainfall and NDVI it uses all ten factors.",
        Step("catchmentfactors", "DEM CATCHMENT_AREA RAINFALL NDVI RIVERS"),
        Step("samplecatchments", FLOODS, {"CATCHMENTS": "catchmentfactors"}),
        Step(
            "comparemodels",
            linked={"SAMPLES": "samplecatchments"},
            fixed={
                "METHODS": [LOGISTIC, GW_LOGISTIC, FOREST, GW_FOREST],
                "VALIDATIONS": ["spatial blocks", "80/20 split"],
                "FEATURE_FIELDS": Source.fromExpression(
                    "array_cat(array('slope', 'elevation', 'shape_factor', "
                    "'concentration_gradient', 'twi', 'time_of_concentration', 'river_distance'), "
                    "if(@RAINFALL IS NULL, array(), array('rainfall', 'peak_discharge')), "
                    "if(@NDVI IS NULL, array(), array('ndvi')))"
                ),
            },
            output_titles={"OUTPUT": "Scores", "OUTPUT_REPORT": "Report"},
        ),
        Step(
            "predictfeatures",
            linked={"INPUT": "catchmentfactors", "MODEL": "comparemodels.OUTPUT_MODEL"},
            output_titles={"OUTPUT": "Catchments"},
        ),
    ),
    "DEM to exposure table": (
        "Maps flood susceptibility, cuts it into five zones, and sums the assets in each.",
        Step(
            "mapsusceptibility",
            f"DEM {FLOODS} COUNT",
            output_titles={"OUTPUT": "Probability", "OUTPUT_REPORT": "Report"},
        ),
        Step(
            "classifyzones",
            linked={"INPUT": "mapsusceptibility"},
            output_titles={"OUTPUT": "Zones"},
        ),
        Step(
            "exposure",
            "ASSETS VALUE_FIELD DISTRICTS",
            {"ZONES": "classifyzones"},
            output_titles={"OUTPUT": "Exposure"},
        ),
    ),
    "Return periods to loss table": (
        "Combines flood maps of several return periods, and sums the assets' expected annual loss.",
        Step(
            "annualprobability",
            "DEM FLOOD_MAPS RETURN_PERIODS MAP_TYPE STUDY_AREA EXTEND NODATA_MEANS MAP_UNIT Z_UNIT "
            "ZERO_MEANS ALL_FLOODED",
            output_titles={"OUTPUT": "Annual probability"},
        ),
        Step(
            "expectedloss",
            "ASSETS VALUE_FIELD CURVE CURVE_TABLE CURVE_FIELD DISTRICTS FLOOR_HEIGHT_FIELD "
            "NO_LOSS_PERIOD TABLE_CRS",
            {"DEPTHS": "annualprobability.OUTPUT_DEPTHS"},
            defaults={"NO_LOSS_PERIOD": 2},
            output_titles={
                "OUTPUT": "Losses",
                "OUTPUT_SUMMARY": "Summary",
                "OUTPUT_REPORT": "Report",
            },
        ),
    ),
}


def add_step(
    model: QgsProcessingModelAlgorithm, step: Step, row: int, help_texts: dict[str, str]
) -> None:
    child = QgsProcessingModelChildAlgorithm(f"floodsusceptibility:{step.algorithm}")
    child.setChildId(step.algorithm)
    child.setDescription(child.algorithm().displayName())
    top = 60 + 150 * row + 50 * len(model.parameterComponents())
    child.setPosition(QPointF(480 + 130 * row, top + 25 * len(step.exposed.split())))
    for index, name in enumerate(step.exposed.split()):
        definition = child.algorithm().parameterDefinition(name).clone()
        help_texts[name] = definition.help()
        definition.setDefaultValue(step.defaults.get(name, definition.defaultValue()))
        component = QgsProcessingModelParameter(name)
        component.setPosition(QPointF(130, top + 50 * index))
        model.addModelParameter(definition, component)
        source = Source.fromModelParameter(name)
        if name in step.defaults:  # outside a dialog, QGIS passes NULL instead of the default
            source = Source.fromExpression(f"coalesce(@{name}, {step.defaults[name]})")
        child.addParameterSources(name, [source])
    for name, reference in step.linked.items():
        child_id, _, output = reference.partition(".")
        child.addParameterSources(name, [Source.fromChildOutput(child_id, output or "OUTPUT")])
    for name, value in step.fixed.items():
        child.addParameterSources(
            name, [value if isinstance(value, Source) else Source.fromStaticValue(value)]
        )
    outputs = {}
    for index, (name, title) in enumerate(step.output_titles.items()):
        outputs[title] = QgsProcessingModelOutput(title, title)
        outputs[title].setChildOutputName(name)
        outputs[title].setPosition(child.position() + QPointF(330, 50 * index - 20))
    child.setModelOutputs(outputs)
    model.addChildAlgorithm(child)


def build_chain(name: str, description: str, *steps: Step) -> QgsProcessingModelAlgorithm:
    model = QgsProcessingModelAlgorithm(name, GROUP)
    help_texts = {"ALG_DESC": description, "SHORT_DESCRIPTION": description.split(":")[0]}
    for row, step in enumerate(steps):
        add_step(model, step, row, help_texts)
    model.updateDestinationParameters()
    exposed = [model.parameterDefinition(key) for step in steps for key in step.exposed.split()]
    exposed.sort(
        key=lambda definition: bool(definition.flags() & Qgis.ProcessingParameterFlag.Optional)
    )
    model.setParameterOrder([definition.name() for definition in exposed])
    model.setHelpContent(help_texts)
    return model


if __name__ == "__main__":
    with load_provider():
        for title, specification in CHAINS.items():
            path = ROOT / "resources" / "chains" / f"{title.lower().replace(' ', '_')}.model3"
            path.parent.mkdir(exist_ok=True)
            build_chain(title, *specification).toFile(str(path))
