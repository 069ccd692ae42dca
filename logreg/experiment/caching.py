"""The decorator that caches a run's derived results."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Concatenate, Protocol

from logreg.config.experiment import create_settings_getter, list_setting_names
from logreg.config.setting import Stage
from logreg.experiment.resource_estimates import estimate_fit_bytes
lazy from logreg.experiment.run import Run

type RunFunction[**Parameters, Result] = Callable[Concatenate[Run, Parameters], Result]


class Decorator(Protocol):
    """A decorator that preserves the signature of a function of a run."""

    def __call__[**Parameters, Result](
        self, function: RunFunction[Parameters, Result], /
    ) -> RunFunction[Parameters, Result]: ...


def cached(
    stage: Stage | None,
    *,
    include: Collection[str] = (),
    exclude: Collection[str] = (),
    private: bool = False,
    max_entries: int = 1,
    estimate_bytes: Callable[[Run], float] | None = None,
) -> Decorator:
    """Cache `function(run, ...)` under the run's settings up to `stage`, and its other arguments.

    Arguments must be hashable. As with Streamlit's caches, a parameter whose name starts with an underscore is not in
    the key. Other sessions may receive the same result object, so it must not be mutated.

    Args:
        stage: The last stage whose settings affect the result. With None, no stage does, and the result is private.
        include: Settings of later stages that also affect the result.
        exclude: Settings up to `stage` that do not affect the result.
        private: Never share the result with other sessions. Results on uploaded data are always private.
        max_entries: How many results of this function a session retains.
        estimate_bytes: Estimates peak memory for the job queue. From `Stage.TRAINING` on, the default is a fit's.
    """
    stages = [earlier for earlier in Stage if stage is not None and earlier <= stage]
    setting_names = [name for name in (*list_setting_names(*stages), *include) if name not in exclude]
    get_settings, depends_on_training = create_settings_getter(setting_names), Stage.TRAINING in stages

    def estimate_peak_bytes(run: Run) -> float:
        if estimate_bytes is not None:
            return estimate_bytes(run)
        return estimate_fit_bytes(run) if depends_on_training else 0

    def decorate_function[**Parameters, Result](
        function: RunFunction[Parameters, Result], /
    ) -> RunFunction[Parameters, Result]:
        function_name = f"{function.__module__}.{function.__qualname__}"
        parameter_names = function.__code__.co_varnames[1 : function.__code__.co_argcount]
        unhashed_indices = {index for index, name in enumerate(parameter_names) if name.startswith("_")}

        @wraps(function)
        def get_result(run: Run, /, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            key = (
                get_settings(run.experiment),
                run.resolution if depends_on_training else None,
                tuple(value for index, value in enumerate(args) if index not in unhashed_indices),
                frozendict({name: value for name, value in kwargs.items() if not name.startswith("_")}),
            )
            return run.cache.get_or_compute(
                function_name,
                key,
                lambda: function(run, *args, **kwargs),
                public=not (private or stage is None or run.experiment.is_private),
                estimate_bytes=lambda: estimate_peak_bytes(run),
                max_entries=max_entries,
                namespace=run.cache_namespace,
            )

        return get_result

    return decorate_function
