"""Settings of the Model, Threshold and Compare pages."""

from dataclasses import dataclass

from logreg.config.setting import POSITIVE_CLASS_SETTINGS, Stage, declare_setting


@dataclass(frozen=True)
class EvaluationSettings:
    # fmt: off
    fit: str = declare_setting(
        "exact", Stage.VIEW, str, "Finished model",
        "The exact fit is the one that training is heading for. A run may stop well short of it.",
        choices={"exact": "Exact optimum", "run": "This run"})
    fitted_on: str = declare_setting(
        "all", Stage.VIEW, str, "Rows to fit",
        "The rows behind the Model page's exact fit, and its predictions of new rows.",
        choices={"all": "All rows", "training": "Training rows"})
    estimation: str = declare_setting(
        "auto", Stage.VIEW, str, "Estimation",
        "Separable classes have no maximum-likelihood fit. Automatic then takes Firth's fit, or for over two classes "
        "a light penalty. Firth's fit also lessens the bias of a small sample.",
        choices={"auto": "Automatic method", "likelihood": "Maximum likelihood", "firth": "Firth's fit"})
    intervals: str = declare_setting(
        "wald", Stage.VIEW, str, "Intervals",
        "Wald's interval is the estimate ± 1.96 standard errors. A profile interval refits the model, as R's confint "
        "does, and is more accurate on few rows. Firth's fit always has profile intervals.",
        choices={"wald": "Wald", "profile": "Profile likelihood"})
    threshold: float = declare_setting(
        0.5, Stage.DECISION, float, "Threshold", "Predict the positive class where its probability is above this.",
        low=0.001, high=0.999, step=0.01, reset_by=POSITIVE_CLASS_SETTINGS)
    against: str | None = declare_setting(
        None, Stage.VIEW, str, "Against the rest", none_label="The last common class", is_data_dependent=True)
    judged_on: str = declare_setting(
        "test", Stage.VIEW, str, "Rows to judge", choices={"training": "Training rows", "test": "Test rows"})
    false_alarm_cost: float = declare_setting(
        1.0, Stage.VIEW, float, "Cost of a false alarm",
        "What it costs to call a negative row positive.", low=0, high=1e9, is_data_dependent=True,
        reset_by=POSITIVE_CLASS_SETTINGS)
    miss_cost: float = declare_setting(
        1.0, Stage.VIEW, float, "Cost of a miss",
        "What it costs to call a positive row negative.", low=0, high=1e9, is_data_dependent=True,
        reset_by=POSITIVE_CLASS_SETTINGS)
    model_tab: str = declare_setting(
        "coefficients", Stage.VIEW, str, "Tab of the Model page", choices={
            "coefficients": "Coefficients", "tests": "Which columns matter", "diagnostics": "Diagnostics",
            "curves": "S-curves", "what_if": "What if", "pinned": "Side by side"})
    split_by: str | None = declare_setting(
        None, Stage.VIEW, str, "A curve for each", none_label="One curve for all rows", is_data_dependent=True)
    other_features: str = declare_setting(
        "average", Stage.VIEW, str, "Other features",
        "An S-curve is the average prediction of the rows, or the prediction of one row with typical values.",
        choices={"average": "Average of the rows", "typical": "A typical row"})
    extend: bool = declare_setting(
        False, Stage.VIEW, bool, "Beyond the data", "Continue the S-curves on either side of the rows' range.")
    compare_tab: str = declare_setting(
        "sweep", Stage.VIEW, str, "Tab of the Compare page",
        choices={"sweep": "One setting", "grid": "Rate × epochs", "pinned": "Pinned runs"})
    swept: str = declare_setting(
        "learning_rate", Stage.VIEW, str, "Setting to vary", choices={
            "learning_rate": "Learning rate", "epochs": "Epochs", "batch_size": "Batch size", "optimizer": "Optimizer",
            "l2": "L2 penalty", "l1": "L1 penalty", "degree": "Degree", "threshold": "Threshold"})
