"""The display names of the scores. The toolbox imports this, so it has no dependencies."""

SCORE_NAMES = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "accuracy": "Accuracy",
    "recall": "Recall",
    "precision": "Precision",
    "f1": "F1",
    "kappa": "Kappa",
    "false_positive_rate": "False-positive rate",
    "csi": "Critical success index",
    "balanced_accuracy": "Balanced accuracy",
    "balanced_precision": "Balanced precision",
    "brier": "Brier score",
    "brier_skill": "Brier skill",
    "calibration_error": "Calibration error",
}
