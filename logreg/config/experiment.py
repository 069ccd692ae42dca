"""`Experiment`, the immutable settings from which widgets, links, cache keys, lessons and saved files are derived."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from typing import Any

from logreg.config.course_files import COURSE_PREFIX, CourseFile, load_course_file
from logreg.config.data_settings import SOURCES, UPLOAD, PaintingSettings, SourceSettings, TableSettings
from logreg.config.evaluation_settings import EvaluationSettings
from logreg.config.setting import Setting, Stage
from logreg.config.training_settings import LearningCurveSettings, ObjectiveSettings, OptimizerSettings
from logreg.config.view_settings import NavigationSettings, RaceSettings, ViewSettings
from logreg.datasets import GENERATORS
from logreg.errors import DataError

# Defaults that differ by source. The breast cancer table codes benign as 1, but malignant is the class to detect.
SOURCE_DEFAULTS: dict[str, dict[str, Any]] = {
    "ordered": {"family": "ordinal"},
    "anes96": {"family": "ordinal"},
    "breast_cancer": {"positive": "malignant"},
    "digits": {"view": None},
}

NON_LIKELIHOOD_SETTINGS = ("l1", "l2", "class_weight")
CLASS_DEPENDENT_SETTINGS = ("positive", "cutoff", "order", "leave_out", "against", "added")
# These move or relabel a generator's points, but each row index still refers to the same point.
ROW_PRESERVING_SETTINGS = ("separation", "spread", "correlation", "means", "spreads", "correlations", "noise")


@dataclass(frozen=True)
class Experiment(
    NavigationSettings,
    RaceSettings,
    ViewSettings,
    LearningCurveSettings,
    EvaluationSettings,
    ObjectiveSettings,
    OptimizerSettings,
    PaintingSettings,
    TableSettings,
    SourceSettings,
):
    """All settings. The fields are in reverse order of the base classes."""

    @property
    def source(self) -> str:
        """The data's name in a link or a lesson. A course file with an uploaded test file counts as an upload."""
        if self.data == UPLOAD and isinstance(self.file, CourseFile) and self.test_file is None:
            return COURSE_PREFIX + self.file.name
        return self.data

    @property
    def data_title(self) -> str:
        """The name of the uploaded file, or else the source's title."""
        return self.file.name if self.data == UPLOAD and self.file else SOURCES[self.data]

    @property
    def title(self) -> str:
        """`data_title`, marked if it is painted. An upload with no file is data that a script supplies."""
        if self.data == UPLOAD and self.file is None:
            return "your data"
        return f"{self.data_title}, painted" if self.painted_count else self.data_title

    @property
    def is_private(self) -> bool:
        """Whether the data is an upload, which must stay out of links and the shared cache."""
        return self.source == UPLOAD

    def is_overridden(self, name: str) -> bool:
        """Return whether a dragged setting takes precedence over the setting `name`."""
        override = SETTINGS[name].overridden_by
        return override is not None and bool(getattr(self, override))

    def with_settings(self, changes: Mapping[str, Any]) -> Experiment:
        """Return a copy with `changes` validated and applied."""
        if unknown := changes.keys() - SETTINGS.keys():
            raise DataError(f"{min(unknown)!r:.60} is not a setting.")
        return replace(self, **{name: SETTINGS[name].validate(name, value) for name, value in changes.items()})

    def with_user_changes(self, changes: Mapping[str, Any]) -> Experiment:
        """Return a copy with `changes` applied, and the settings that they invalidate reset."""
        changes = dict(changes)
        base = self
        if "data" in changes:
            base = self.with_data(changes.pop("data"))
            if base.data not in GENERATORS:  # a real table opens on the model that R would fit
                base = base.reset_settings(NON_LIKELIHOOD_SETTINGS)
        updated = base.with_settings(changes)
        changed_names = {name for name in changes if getattr(updated, name) != getattr(base, name)}
        stale_names = [name for name, setting in SETTINGS.items() if changed_names.intersection(setting.reset_by)]
        stale_names += filter(None, (SETTINGS[name].overridden_by for name in changes))
        if changed_names.intersection(list_setting_names(Stage.TABLE)).difference(ROW_PRESERVING_SETTINGS):
            stale_names.append("removed")  # erased points are row indices, which now refer to other rows
        if "n_classes" in changed_names:
            stale_names += CLASS_DEPENDENT_SETTINGS
        return updated.reset_settings(name for name in stale_names if name not in changes)

    def with_data(self, data: str) -> Experiment:
        """Return a copy with the source `data`, and all data-dependent settings reset."""
        if isinstance(data, str) and data.startswith(COURSE_PREFIX):
            return replace(
                self.with_data(UPLOAD), file=load_course_file(data.removeprefix(COURSE_PREFIX)), test_file=None
            )
        SETTINGS["data"].validate("data", data)
        degree = self.degree if data in GENERATORS else 1  # a real table would have too many polynomial terms
        base = self.reset_stages(Stage.TABLE, Stage.ROWS).with_settings(DATA_DEPENDENT_DEFAULTS)
        return replace(base, data=data, degree=degree, test_share=self.test_share, **SOURCE_DEFAULTS.get(data, {}))

    def get_non_default_settings(self) -> dict[str, Any]:
        """Return the settings that differ from the source's defaults, including `data` unless it is the default."""
        defaults = replace(DEFAULT_EXPERIMENT.with_data(self.data), data=DEFAULT_EXPERIMENT.data)
        return {name: value for name in SETTINGS if (value := getattr(self, name)) != getattr(defaults, name)}

    def has_same_rows(self, other: Experiment) -> bool:
        """Return whether both experiments have the same rows, ignoring painted points."""
        return _get_row_settings(self) == _get_row_settings(other)

    def equals_up_to(self, other: Experiment, stage: Stage) -> bool:
        """Return whether both experiments have the same data, and the same settings up to `stage`."""
        return self.truncate_to_stage(stage) == other.truncate_to_stage(stage)

    def truncate_to_stage(self, stage: Stage) -> Experiment:
        """Return a copy with the settings after `stage` at their defaults, and without unused files."""
        files = (self.file, self.test_file) if self.data == UPLOAD else (None, None)
        values = {name: getattr(self, name) for name, setting in SETTINGS.items() if setting.stage <= stage}
        return Experiment(file=files[0], test_file=files[1], **values)

    def reset_stages(self, *stages: Stage) -> Experiment:
        """Return a copy with every setting of `stages` at its default."""
        return self.reset_settings(list_setting_names(*stages))

    def reset_settings(self, names: Iterable[str]) -> Experiment:
        """Return a copy with the settings `names` at their defaults."""
        return replace(self, **{name: getattr(DEFAULT_EXPERIMENT, name) for name in names})


SETTINGS: dict[str, Setting] = {field.name: field.metadata["setting"] for field in fields(Experiment) if field.metadata}
DEFAULT_EXPERIMENT = Experiment()

# The defaults of the later-stage settings that are valid for only one table and target.
DATA_DEPENDENT_DEFAULTS: dict[str, Any] = {
    "family": DEFAULT_EXPERIMENT.family,
    "threshold": DEFAULT_EXPERIMENT.threshold,
} | {name: getattr(DEFAULT_EXPERIMENT, name) for name, setting in SETTINGS.items() if setting.is_data_dependent}


def list_setting_names(*stages: Stage) -> list[str]:
    return [name for name, setting in SETTINGS.items() if setting.stage in stages]


def create_settings_getter(names: Sequence[str]) -> Callable[[Experiment], Hashable]:
    """Return a function that extracts the settings `names` as a cache key. Uploaded files count as part of "data"."""
    if not names:
        return lambda experiment: ()
    get_values, get_values_and_files = attrgetter(*names), attrgetter(*names, "file", "test_file")
    if "data" not in names:
        return get_values
    return lambda experiment: (get_values_and_files if experiment.data == UPLOAD else get_values)(experiment)


_get_row_settings = create_settings_getter(
    [name for name in list_setting_names(Stage.TABLE, Stage.ROWS) if name not in ("added", "removed")]
)
