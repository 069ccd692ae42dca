"""Settings of the Playground's views, of races and of navigation."""

from dataclasses import dataclass

from logreg.config.setting import WEIGHT_LAYOUT_SETTINGS, Stage, declare_setting

PIN_LETTERS = "ABCDE"
MAX_PINS = len(PIN_LETTERS)
MAX_RUN_NAME_LENGTH = 40  # a longer name is truncated for display


@dataclass(frozen=True)
class ViewSettings:
    # fmt: off
    view: str | None = declare_setting(
        None, Stage.VIEW, str, "View", none_label="To suit the data", choices={
            "curves": "Curves", "landscape": "Landscape", "weights": "Weights",
            "step": "This step", "hand": "By hand", "paint": "Paint"})
    picture: str = declare_setting(
        "features", Stage.VIEW, str, "Draw the rows", "The score axis is exact however many features there are.",
        choices={"features": "By feature", "scores": "On the score axis"})
    across: str | None = declare_setting(
        None, Stage.VIEW, str, "Across", none_label="The strongest feature", is_data_dependent=True)
    up: str | None = declare_setting(
        None, Stage.VIEW, str, "Up", none_label="The next strongest", is_data_dependent=True)
    hand_weights: tuple[float, ...] = declare_setting(
        (), Stage.VIEW, float, "Weights set by hand", low=-1e15, high=1e15, is_list=True, is_data_dependent=True,
        reset_by=WEIGHT_LAYOUT_SETTINGS)
    slide: float = declare_setting(
        0.5, Stage.VIEW, float, "Slide", "Where the middle of the S lies, from the left edge to the right.",
        low=0, high=1, step=0.01)
    steepness: float = declare_setting(
        1.0, Stage.VIEW, float, "Steepness", "0 is a flat line.", low=0, high=10, step=0.1)
    measure: str = declare_setting(
        "cost", Stage.VIEW, str, "Upper curve",
        "Training lowers the log loss. The absolute error is the mean of |t − p|.",
        choices={"cost": "Cost", "absolute_error": "Absolute error"})
    first_rows: int = declare_setting(
        50, Stage.VIEW, int, "First n training rows",
        "A split shuffles the rows. With a test file or a test share of 0, they keep their order.",
        low=1, high=10**8, stops=(1, 10**8))
    growth: str = declare_setting(
        "accuracy", Stage.VIEW, str, "Show", choices={"accuracy": "Accuracy", "error": "Error"})
    projector_sliders: tuple[str, ...] = declare_setting(
        ("learning_rate", "epochs", "batch_size", "optimizer", "degree"),
        Stage.VIEW, str, "Controls to show", is_list=True, choices={
            "learning_rate": "Learning rate", "epochs": "Epochs", "batch_size": "Batch size", "optimizer": "Optimizer",
            "degree": "Degree", "l2": "L2 penalty", "l1": "L1 penalty", "momentum": "Momentum", "decay": "Decay"})


@dataclass(frozen=True)
class NavigationSettings:
    # fmt: off
    lesson: str | None = declare_setting(None, Stage.VIEW, str, "Lesson", none_label="No lesson")
    lesson_step: int = declare_setting(1, Stage.VIEW, int, "Step", low=1, high=1_000)
    revealed: bool = declare_setting(False, Stage.VIEW, bool, "The step's answer is shown")
    projector: bool = declare_setting(
        False, Stage.VIEW, bool, "Projector mode", "Large type, thick lines, full-screen charts.")


@dataclass(frozen=True)
class RaceSettings:
    """`race_rates` and `race_names` are indexed like the raced values, which `experiment/races.py` lists."""

    # fmt: off
    race: str | None = declare_setting(
        None, Stage.VIEW, str, "Race", "Train several values of one setting side by side.", none_label="No race",
        choices={
            "optimizer": "Optimizers", "learning_rate": "Learning rates", "batch_size": "Batch sizes",
            "standardize": "Standardised or not"})
    race_rates: tuple[float, ...] = declare_setting(  # a run without one has `learning_rate`
        (), Stage.VIEW, float, "Learning rates of the race", low=1e-9, high=1_000, is_list=True,
        is_data_dependent=True, reset_by=("race",))
    race_names: tuple[str, ...] = declare_setting(  # an empty name is generated, as is an empty `run_name`
        (), Stage.VIEW, str, "Names in the race", is_list=True, is_data_dependent=True, reset_by=("race",))
    run_name: str = declare_setting("", Stage.VIEW, str, "Name of this run", is_data_dependent=True)
    count_updates: bool = declare_setting(
        False, Stage.VIEW, bool, "Count updates",
        "Compare the runs after as many updates, not epochs. Smaller batches make more updates in an epoch.")
