"""Data sources (generators, samples and files), and their preparation for a model."""

from logreg.datasets.dataset import Dataset, new_rows, prepare
from logreg.datasets.detection.column_kinds import Kind
from logreg.datasets.detection.feature_screening import ColumnReport
from logreg.datasets.generators import (
    GENERATORS,
    Generator,
    best_accuracy,
    circles_data,
    gaussian_data,
    moons_data,
    ordered_data,
    two_clouds_data,
    xor_data,
)
from logreg.datasets.samples import SAMPLES, Sample, load_sample
from logreg.datasets.table import Recipe, Table
from logreg.datasets.table_reader import read_like, read_table

__all__ = [
    "GENERATORS",
    "SAMPLES",
    "ColumnReport",
    "Dataset",
    "Generator",
    "Kind",
    "Recipe",
    "Sample",
    "Table",
    "best_accuracy",
    "circles_data",
    "gaussian_data",
    "load_sample",
    "moons_data",
    "new_rows",
    "ordered_data",
    "prepare",
    "read_like",
    "read_table",
    "two_clouds_data",
    "xor_data",
]
