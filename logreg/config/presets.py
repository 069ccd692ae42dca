"""Preset experiments that reproduce two common from-scratch tutorials."""

from dataclasses import dataclass

from logreg.config.experiment import Experiment


@dataclass(frozen=True)
class Preset:
    title: str
    description: str
    page: str  # the URL path that it opens
    experiment: Experiment


PRESETS = {
    "growing_clouds": Preset(
        "Growing Gaussian clouds",
        "Two epochs of row-by-row descent on the first 5, 10, … 500 rows.",
        "learning-curve",
        Experiment(
            data="two_clouds", rows=648, test_share=0.228, positive="-1",
            batch_size=1, learning_rate=0.01, decay=0.999, epochs=2, init="uniform", standardize=False,
            target_cost=0.01, increment=5, shuffle=False, growth="error", fit="run",
        ),
    ),
    "breast_cancer": Preset(
        "Unscaled breast cancer",
        "1,000 epochs of batch descent on 30 unscaled features. Why does the accuracy jump about?",
        "",
        Experiment(
            data="breast_cancer", positive="benign", data_seed=1234, stratify=False,
            learning_rate=1e-4, epochs=1_000, standardize=False, picture="scores", fit="run",
        ),
    ),
}  # fmt: skip
