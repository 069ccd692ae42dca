"""The bundled sample data sets."""

from dataclasses import dataclass

import pandas as pd

from logreg.datasets.table import Recipe, Table
from logreg.errors import DataError
from logreg.paths import APP_DIRECTORY


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    credit: str
    target: str
    classes: tuple[str, ...] = ()  # in order, where that matters; of two, the last is the positive one

    @property
    def recipe(self) -> Recipe:
        return Recipe(target=self.target)


SAMPLES = {
    "exam": Sample(
        "Hours and an exam",
        "60 made-up students: the hours that each studied, and whether they passed.",
        "a simulation, in which each hour adds 1 to the log odds and five hours give even odds",
        "result",
        ("fail", "pass"),
    ),
    "breast_cancer": Sample(
        "Breast cancer",
        "569 tumours, benign or malignant, with 30 measurements of cell nuclei on very different scales.",
        "Wolberg, Mangasarian, Street and Street (1993), UCI Machine Learning Repository, CC BY 4.0",
        "diagnosis",
        ("malignant", "benign"),
    ),
    "iris": Sample(
        "Iris",
        "150 flowers of three species, with four measurements. A straight line sets setosa apart.",
        "Fisher (1936), UCI Machine Learning Repository, CC BY 4.0",
        "species",
    ),
    "wine": Sample(
        "Wine",
        "178 Italian wines from three cultivars, with 13 chemical measurements.",
        "Aeberhard and Forina (1991), UCI Machine Learning Repository, CC BY 4.0",
        "cultivar",
    ),
    "penguins": Sample(
        "Penguins",
        "344 penguins of three species, with measurements, categories and a few missing values.",
        "Gorman, Williams and Fraser (2014), Palmer Station LTER, CC0",
        "species",
    ),
    "anes96": Sample(
        "US voters, 1996",
        "944 voters, whose party identification runs in seven ordered steps from Democrat to Republican.",
        "American National Election Studies (1996), public domain",
        "party",
        (
            *("strong Democrat", "weak Democrat", "leans Democrat", "independent"),
            *("leans Republican", "weak Republican", "strong Republican"),
        ),
    ),
    "digits": Sample(
        "Handwritten digits",
        "1,797 handwritten digits, each an image of 8 × 8 pixels whose ink runs from 0 to 16.",
        "Alpaydin and Kaynak (1998), UCI Machine Learning Repository, CC BY 4.0",
        "digit",
    ),
}


def load_sample(name: str) -> Table:
    if name not in SAMPLES:
        raise DataError(f"There is no sample named {name!r}. Choose from {', '.join(SAMPLES)}.")
    sample = SAMPLES[name]
    frame = pd.read_csv(APP_DIRECTORY / "data" / f"{name}.csv")
    if sample.classes:
        frame[sample.target] = pd.Categorical(frame[sample.target], sample.classes, ordered=True)
    return Table(frame)
