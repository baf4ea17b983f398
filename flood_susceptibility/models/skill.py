"""Judge and describe a model by its scores on held-out ground."""

from collections.abc import Mapping

from .model import TITLES, Model

NO_SKILL_TITLE = "Flood susceptibility (no skill)"
EXTENSION_UNSCORED = (
    "Extension beyond the known floods cannot be scored: that needs locations, and at least 10 "
    "flooded and 10 dry samples in each half of the labeled ground, in separate groups. Expect "
    "less there than in gaps."
)


def has_no_skill(scores: Mapping[str, float]) -> bool:
    return _is_guessing(scores) or _is_unrelated_to_terrain(scores)


def _is_guessing(scores: Mapping[str, float]) -> bool:
    """Test the AUC's lower bound, or the AUC itself for format 1, which stores no interval."""
    return scores.get("auc_low", scores.get("auc", 1)) <= 0.5


def _is_unrelated_to_terrain(scores: Mapping[str, float]) -> bool:
    """Return whether location alone explains the scores.

    Smooth bands act as coordinates, so any patchy labels score well in gaps. A compact shape
    extends well too, but location extends it better. Other shapes extend about as poorly by both.
    """
    if "auc_extension" not in scores or scores["auc"] > scores["location_auc"] + 0.02:
        return False
    auc, location_auc = scores["auc_extension"], scores["location_auc_extension"]
    if location_auc > 0.95:
        return 1 - auc > max(1.5 * (1 - location_auc) + 0.002, 0.005)
    return auc < min(max(location_auc, 0.5) + 0.1, 0.78)


def describe_lack_of_skill(scores: Mapping[str, float]) -> str:
    if not _is_guessing(scores):
        return (
            "The model has no skill beyond the labeled ground: its AUC there is "
            f"{scores['auc_extension']:.2f}, where 0.5 is guessing and location alone reaches "
            f"{scores['location_auc_extension']:.2f}. The features do not explain these floods: "
            "check that the flood layer lies in the right place."
        )
    bound = f", and could be as low as {scores['auc_low']:.2f}" if "auc_low" in scores else ""
    return (
        f"The model has no skill: its AUC on held-out ground is {scores['auc']:.2f}{bound}, where "
        "0.5 is guessing."
    )


def describe_scores(scores: Mapping[str, float], is_weighted: bool) -> list[str]:
    """Return sentences on gaps and on extension, first the one that fits most of the map."""

    def describe_details(suffix: str) -> str:
        text = (
            f"CSI at 0.5: {scores[f'csi{suffix}']:.2f}; Brier skill: "
            f"{scores[f'brier_skill{suffix}']:.2f}{'' if is_weighted else ' (balanced classes)'}."
        )
        if baseline := scores.get(f"location_auc{suffix}"):
            text += f" Location alone reaches an AUC of {baseline:.3f}."
        return text

    fraction = scores.get("extension_fraction")
    gap_share, extension_share = (
        ("", "")
        if fraction is None
        else (f" ({f:.0%} of the map)" for f in (1 - fraction, fraction))
    )
    gaps = (
        f"In gaps between known floods{gap_share}, the AUC on held-out ground is "
        f"{scores['auc']:.3f}, and at least {scores['auc_low']:.3f} with 97.5% confidence. "
        + describe_details("")
    )
    extension = EXTENSION_UNSCORED
    if "auc_extension" in scores:
        extension = (
            f"Beyond the known floods{extension_share}, expect an AUC of "
            f"{scores['auc_extension']:.3f}, and as low as {scores['auc_extension_low']:.3f}. "
            + describe_details("_extension")
        )
    return [extension, gaps] if (fraction or 0) > 0.5 else [gaps, extension]


def format_title(model: Model) -> str:
    return NO_SKILL_TITLE if has_no_skill(model.scores) else TITLES[model.value_kind]
