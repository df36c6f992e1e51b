"""How kernels are compiled and cached.

Kernels are lazy, hold no GIL and keep no reference counts, so they cannot allocate: the caller
passes every buffer. They do not check bounds or raise, and only a literal index may be negative.
"""

import functools
import hashlib
import os
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, compiler_machinery, event, ir, typed_passes, types

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(r"^from streamminer\.([\w.]+) import", re.MULTILINE)


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexes(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Drops the test for a negative index, which is a third of the work in a tight loop."""

    _name = "streamminer_unsigned_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            if signature and (isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"):
                array, index, *value = signature.args
                if isinstance(array, types.Array) and index == types.intp:
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(array, types.uintp, *value))
        return True


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_UnsignedIndexes, typed_passes.NoPythonSupportedFeatureValidation)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        # Most loops here are short, and setting up vectors for them costs more than it saves.
        # numba's lock is held, so no other compilation sees the change.
        usual, numba.config.LOOP_VECTORIZE = numba.config.LOOP_VECTORIZE, False
        try:
            return super().compile_extra(function)
        finally:
            numba.config.LOOP_VECTORIZE = usual


_SETTINGS = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _Compiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    dispatcher = numba.njit(**_SETTINGS)(function)
    if _cache_root() is not None and not numba.config.DISABLE_JIT:
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    compile_ = numba.njit(**_SETTINGS, no_cpython_wrapper=True, forceinline=True)
    return cast(Function, compile_(function))


class _WorkClock(event.Listener):  # type: ignore[misc]
    """Monotonic seconds that stand still while numba compiles or loads a kernel.

    Time limits and estimates of cost go by it, so that a first run behaves like any other.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth, self._stopped_at, self._behind = 0, 0.0, 0.0

    def __call__(self) -> float:
        with self._lock:
            return self._stopped_at if self._depth else time.monotonic() - self._behind

    def on_start(self, _event: Any) -> None:
        with self._lock:
            if not self._depth:
                self._stopped_at = time.monotonic() - self._behind
            self._depth += 1

    def on_end(self, _event: Any) -> None:
        with self._lock:
            self._depth = max(0, self._depth - 1)
            self._behind = time.monotonic() - self._stopped_at


clock = _WorkClock()
event.register("numba:compiler_lock", clock)


@functools.cache
def _cache_root() -> Path | None:
    """A folder that only this user can write to, as numba's cache holds pickles."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    root = Path(os.environ.get("STREAMMINER_CACHE_DIR") or home / "streamminer") / "kernels"
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = root.stat()
    except OSError:
        return None
    private = os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
    return root if private and os.access(root, os.W_OK) else None


@functools.cache
def _fingerprint(path: Path) -> str:
    """Covers the module and all of ours that it imports: numba misses edits to callees."""
    source = path.read_text(encoding="utf-8")
    modules = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _OWN_IMPORT.findall(source))
    parts = [source, numba.__version__, str(numba.config.BOUNDSCHECK)]
    parts += [_fingerprint(module) for module in modules if module.exists()]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


class _Locator(caching.UserWideCacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._cache_path = f"{_cache_root()}/{_fingerprint(Path(file))}"


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # numba would first import all that it can compile, a quarter of a small job's time.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)
