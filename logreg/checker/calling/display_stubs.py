"""Import hook that replaces plotting and progress-bar packages, so that no window opens and none need be installed."""

from collections.abc import Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

DISPLAY_PACKAGES = {"matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "IPython", "tqdm"}


class DisplayStub(ModuleType):
    """A module, function or object that accepts every call and draws nothing."""

    __all__: tuple[str, ...] = ()
    __path__: Any = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return DisplayStub(name)

    def __call__(self, *arguments: Any, **keywords: Any) -> DisplayStub:
        result = DisplayStub("result")
        if arguments and self.__name__.startswith(("tqdm", "trange")):
            result.__dict__["items"] = range(*arguments) if self.__name__ == "trange" else arguments[0]
        return result

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__dict__.get("items", (self, self)))  # fig, ax = plt.subplots()

    def __getitem__(self, key: Any) -> DisplayStub:
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __enter__(self) -> DisplayStub:
        return self

    def __exit__(self, *details: Any) -> None:
        pass


class DisplayStubFinder(MetaPathFinder, Loader):
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(fullname, self, is_package=True) if fullname.split(".")[0] in DISPLAY_PACKAGES else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return DisplayStub(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "pylab":  # `from pylab import *` also imports NumPy
            names = [name for name in np.__all__ if name in vars(np) and name not in ("min", "max", "abs", "round")]
            vars(module).update({name: vars(np)[name] for name in names}, np=np, __all__=[*names, "np"])
