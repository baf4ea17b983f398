"""The training algorithm, instantiated once for each method in the registry."""

from ....estimators.options import Option
from ....estimators.registry import Method
from ...algorithm import Algorithm
from ...algorithm_run import AlgorithmRun
from ...dependencies import TRAINING_LIBRARIES
from ...parameters import factories
from ...parameters.factories import POINTS
from ...parameters.outputs import TRAINING_OUTPUTS, make_model_output, make_report_outputs
from ...parameters.training import make_training_parameters, read_training_inputs
from ...styles.vector import style_local_models

_VALIDATION_HELP = (
    "AUC is measured on spatial blocks that training did not see, and the same held-out "
    "predictions calibrate the probabilities. AUC_EXTENSION is measured from one half of the "
    "labeled ground to the other. The saved model is then fitted on all samples."
)


def _make_option_parameter(option: Option) -> factories.Parameter:
    arguments = option.key, option.label, option.help
    if option.choices:
        parameter = factories.make_choice(*arguments, option.choices, option.default)
    elif option.value_type is bool:
        parameter = factories.make_flag(*arguments, option.default)
    elif option.value_type is str:
        parameter = factories.make_text(*arguments)
    else:
        parameter = factories.make_number(
            *arguments, option.value_type, option.default, option.minimum, option.maximum
        )
    return factories.mark_advanced(parameter)[0] if option.advanced else parameter


class Train(Algorithm):
    group_id = "train"
    required_libraries = TRAINING_LIBRARIES

    def __init__(self, method: Method) -> None:
        super().__init__()
        self._method = method
        self.identifier, self.summary = method.algorithm, method.summary
        keeps_case = method.name[:2].isupper() or method.name.endswith("SVM")
        self.title = f"Train {method.name if keeps_case else method.name.lower()}"
        self.details = f"{method.help}\n\n{_VALIDATION_HELP}"
        self.keywords = f"train,fit,classifier,model,machine learning,{method.keywords}"
        self.number_outputs = TRAINING_OUTPUTS | dict(method.local_scores)

    def createInstance(self) -> "Train":
        return Train(self._method)

    def make_parameters(self) -> list[factories.Parameter]:
        method = self._method
        parameters = [
            *make_training_parameters(with_unlabeled=method.learns_from_unlabeled),
            *map(_make_option_parameter, method.options),
            make_model_output(),
        ]
        if method.local_fields:
            help_text = f"A point for each sample, in their order. {method.local_fields}"
            local_output = factories.make_vector_output(
                "OUTPUT_LOCAL", "Local models", help_text, POINTS, optional=True, enabled=True
            )
            parameters.append(local_output)
        return [*parameters, *make_report_outputs()]

    def run_workflow(self, run: AlgorithmRun) -> dict[str, float | None]:
        from ....workflows.train.train import train

        output_model, output_local = run.prepare_output("OUTPUT_MODEL"), None
        if self._method.local_fields:
            output_local = run.prepare_output("OUTPUT_LOCAL", style_local_models)
        result = train(
            read_training_inputs(run),
            output_model,
            method=self._method.name,
            options=run.read_keywords(*(option.key for option in self._method.options)),
            output_local=output_local,
            **run.prepare_report(),
            **run.read_keywords("FOLDS", "SEED"),
            job=run.job,
        )
        return {name: result.model.scores.get(name.lower()) for name in self.number_outputs}
