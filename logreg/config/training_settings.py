"""Settings of the descent, the objective, the reference models and the learning curve."""

from dataclasses import dataclass

from logreg.config.setting import (
    DECADE_STOPS,
    SEED_RANGE,
    WEIGHT_LAYOUT_SETTINGS,
    Stage,
    declare_pairs_setting,
    declare_setting,
)
from logreg.estimator import OPTIMIZERS

RATES = (*(float(f"{digit}e{power}") for power in range(-5, 3) for digit in (1, 2, 3, 5)), 1000.0)
DECAYS = (0.9, *(round(1 - digits * 10.0**power, 6) for power in (-2, -3, -4) for digits in DECADE_STOPS[::-1]), 1.0)
PENALTIES = (0.0, *(float(f"{digit}e{power}") for power in range(-5, 0) for digit in (1, 3)), 1.0)


@dataclass(frozen=True)
class OptimizerSettings:
    # fmt: off
    learning_rate: float = declare_setting(
        0.5, Stage.TRAINING, float, "Learning rate",
        "How far each update moves the weights: too small crawls, too large overshoots.",
        low=1e-9, high=1_000, stops=RATES)
    epochs: int = declare_setting(
        100, Stage.TRAINING, int, "Epochs", "How many times training passes over all the rows.",
        low=1, high=100_000, stops=(1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1_000, 2_000, 5_000, 10_000))
    batch_size: int | None = declare_setting(
        None, Stage.TRAINING, int, "Batch size",
        "How many rows each update looks at: fewer means more, and noisier, updates.",
        low=1, high=10**7, stops=(1, 2, 4, 8, 16, 32, 64, 128, 256, None), none_label="All rows")
    optimizer: str = declare_setting(
        "gd", Stage.TRAINING, str, "Optimizer", "The rule that turns a gradient into a step.",
        choices=OPTIMIZERS)
    momentum: float = declare_setting(
        0.9, Stage.TRAINING, float, "Momentum", "The share of the last step that is carried into the next.",
        low=0, high=0.9999, step=0.01)
    decay: float = declare_setting(
        1.0, Stage.TRAINING, float, "Decay", "The rate is multiplied by this after every update.",
        low=0.5, high=1, stops=DECAYS)
    init: str = declare_setting(
        "zeros", Stage.TRAINING, str, "Starting weights", "Where the descent starts.",
        choices={"zeros": "Zeros", "uniform": "Random, 0 to 1"}, overridden_by="start")
    start: tuple[float, ...] = declare_setting(  # dragged on the landscape; overrides `init`
        (), Stage.TRAINING, float, "Starting point", low=-1e15, high=1e15, is_list=True, is_data_dependent=True,
        reset_by=WEIGHT_LAYOUT_SETTINGS)
    seed: int = declare_setting(
        0, Stage.TRAINING, int, "Seed", "The same seed gives the same start and shuffles.", **SEED_RANGE)
    tolerance: float = declare_setting(
        0.0, Stage.TRAINING, float, "Tolerance",
        "Stop once an epoch changes the cost by less than this; 0 never stops.",
        low=0, high=1, stops=(0.0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2))
    target_cost: float = declare_setting(
        0.0, Stage.TRAINING, float, "Target cost", "Stop once the cost is this low; 0 never stops.",
        low=0, high=10, stops=(0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6))


@dataclass(frozen=True)
class ObjectiveSettings:
    # fmt: off
    family: str = declare_setting(
        "auto",
        Stage.TRAINING, str, "Family",
        "Automatic is the binary model for two classes. For more it is softmax, which gives each class its own "
        "weights. Ordinal classes share one set.",
        choices={"auto": "Automatic (softmax)", "ordinal": "Ordinal"})
    degree: int = declare_setting(
        1, Stage.TRAINING, int, "Degree", "Powers and products of the features let the boundary curve.",
        low=1, high=8, step=1)
    # a column with itself is its square
    interactions: tuple[tuple[str, str], ...] = declare_pairs_setting("Products", " × ")
    # a category, and its reference level
    baselines: tuple[tuple[str, str], ...] = declare_pairs_setting("Baselines", " = ")
    dropped: tuple[str, ...] = declare_setting(
        (), Stage.TRAINING, str, "Switched off", is_list=True, is_data_dependent=True)
    standardize: bool = declare_setting(
        True, Stage.TRAINING, bool, "Standardise", "Train on z-scores, so that every feature has the same scale.")
    l2: float = declare_setting(
        0.0, Stage.TRAINING, float, "L2 penalty",
        "Shrinks every weight towards zero. For λ in Ng's course, type λ/rows, as in 1/118, and turn Standardise off.",
        low=0, high=1_000, stops=PENALTIES)
    l1: float = declare_setting(
        0.0, Stage.TRAINING, float, "L1 penalty", "Sets the weights of weak features to exactly zero.",
        low=0, high=1_000, stops=PENALTIES)
    class_weight: str | None = declare_setting(
        None, Stage.TRAINING, str, "Class weights", "Balanced makes a rare class count as much as a common one.",
        choices={"balanced": "Balanced"}, none_label="Every row alike")


@dataclass(frozen=True)
class ReferenceSettings:
    """They have the learning curve's stage, which is the last that fits models, and leave the run itself unchanged."""

    # fmt: off
    reference_model: str | None = declare_setting(
        None, Stage.LEARNING_CURVE, str, "Other classifier",
        "Fitted to the same training rows and features, whatever the training settings and the threshold. "
        "LDA gives all classes one Gaussian shape, QDA gives each its own, and naive Bayes ignores correlations.",
        choices={"lda": "LDA", "qda": "QDA", "naive_bayes": "Naive Bayes"}, none_label="None")
    bayes_boundary: bool = declare_setting(
        False, Stage.LEARNING_CURVE, bool, "Bayes-optimal boundary",
        "The best boundary for fresh rows, worked out from the true clouds and not from the rows drawn.",
        is_data_dependent=True)


@dataclass(frozen=True)
class LearningCurveSettings(ReferenceSettings):
    # fmt: off
    increment: int | None = declare_setting(
        None, Stage.LEARNING_CURVE, int, "Increment", "How many rows join the training set at each step.",
        low=1, high=10**6, stops=(1, 2, 5, 10, 20, 50, 100, 200, 500, 1_000, 5_000), none_label="To suit the data")
    repeats: int = declare_setting(
        5, Stage.LEARNING_CURVE, int, "Repeats", "How many random orders of arrival to try.", low=1, high=20, step=1)
    budget: str = declare_setting(
        "epochs", Stage.LEARNING_CURVE, str, "Training at each size",
        "With small batches, more rows also mean more updates. Hold one still.",
        choices={"epochs": "Same epochs", "updates": "Same updates", "optimum": "Exact optimum"})
    shuffle: bool = declare_setting(
        True, Stage.LEARNING_CURVE, bool, "Shuffle", "Rows arrive in random order, not the file's.")
