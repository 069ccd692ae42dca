"""Numba compilation: decorators, the disk cache and inlining.

With NUMBA_DISABLE_JIT=1 the same code runs as plain Python.
"""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, wraps
from pathlib import Path
from pickle import UnpicklingError
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.core import compiler, types
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

# Reassociation lets the compiler vectorise sums. NaN and infinity keep their IEEE meaning.
# Without its runtime (_nrt) Numba counts no references to arrays, which makes per-row SGD 5 times as fast.
# Compiled code then cannot allocate or return an array.
OPTIONS: Any = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}, "_nrt": False}
SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
VERSION = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()[:12]

# Entered while a thread waits for a kernel to be compiled or loaded. The app replaces it with a spinner.
compilation_context: Callable[[], AbstractContextManager[Any]] = nullcontext
_inlined_options: dict[Callable[..., Any], dict[str, Any]] = {}  # by function


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Make `function` callable from compiled code. Called from Python, it is plain Python."""
    _register_inlined(function, OPTIONS)
    return function


def inlined_without_reassociation[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inlined`, for arithmetic that must not be reordered."""
    _register_inlined(function, OPTIONS | {"fastmath": {"contract"}})
    return function


def inlined_with_allocation[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inlined`, for a function that allocates temporary arrays."""
    _register_inlined(function, OPTIONS | {"_nrt": True})
    return function


def replace_callee[Function: Callable[..., Any]](function: Function, old: Any, new: Any) -> Function:
    """Return a copy of the inlined `function` that calls `new` instead of `old`, at any depth."""
    if function is old:
        return new
    scope = function.__globals__
    callees = {name: scope[name] for name in function.__code__.co_names if isinstance(scope.get(name), FunctionType)}
    copies = {name: replace_callee(callee, old, new) for name, callee in callees.items() if callee in _inlined_options}
    if copies.items() <= callees.items():
        return function
    copy = FunctionType(function.__code__, scope | copies)
    _register_inlined(copy, _inlined_options[function])
    return cast(Function, copy)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call from Python, with a disk cache if one is writable."""
    # Numba ignores edits to callees in other files. Its cache key includes this name, so an edit invalidates it.
    function.__qualname__ += f"_{VERSION}"
    kernel = uncached = _create_kernel(function, cache=False)
    with suppress(RuntimeError):  # no cache directory is writable
        kernel = _create_kernel(function, cache=True)

    @wraps(function)
    def call_kernel(*arguments: Any) -> Any:
        nonlocal kernel
        try:
            return kernel(*arguments)
        except OSError, EOFError, UnpicklingError:  # the disk is full, or a cache file is damaged
            with suppress(OSError):
                kernel.recompile()  # this empties the cache, so that the next process can fill it again
            kernel = uncached
            return kernel(*arguments)

    return cast(Function, call_kernel)


def _create_kernel(function: Callable[..., Any], cache: bool) -> Any:
    """Create a Numba dispatcher that compiles inside `compilation_context`."""
    kernel: Any = numba.njit(function, nogil=True, cache=cache, **OPTIONS | {"no_cfunc_wrapper": True})
    if kernel is function:  # NUMBA_DISABLE_JIT=1
        return function
    compile_signature = kernel.compile

    def compile_in_context(signature: Any) -> Any:
        with compilation_context():
            return compile_signature(signature)

    kernel.compile = compile_in_context  # the dispatcher calls it for argument types that it has not seen
    return kernel


def make_read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view. Passing only such views spares Numba a second compilation for writable arrays."""
    view = array.view()
    view.setflags(write=False)
    return view


class _LinkOnlyLibrary(JITCodeLibrary):
    """LLVM code that is only linked into other code, and skips module optimisation and machine code generation.

    Numba's `register_jitable` does both for every function, so a loss six calls deep would be compiled six times.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _register_inlined(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Make `function` callable from compiled code, with positional arguments. `options` are those of `numba.njit`.

    An array argument that `function` writes to must not overlap another argument: the compiler is told that none does.
    """
    _inlined_options[function] = options

    @cache
    def compile_for(argument_types: tuple[Any, ...]) -> Any:
        flags = cpu_target.options.parse_as_flags(compiler.Flags(), options | {"nopython": True, "forceinline": True})
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.noalias = True
        context = cpu_target.target_context
        library = _LinkOnlyLibrary(context.codegen(), function.__qualname__)
        return compiler.compile_extra(
            cpu_target.typing_context, context, function, argument_types, None, flags, {}, library
        )

    class Template(AbstractTemplate):
        key = function

        def generic(self, argument_types: tuple[Any, ...], keywords: Any) -> Any:
            return compile_for(tuple(map(types.unliteral, argument_types))).signature

    infer_global(function, types.Function(Template))

    @lower_builtin(function, types.VarArg(types.Any))
    def emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compile_for(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)
