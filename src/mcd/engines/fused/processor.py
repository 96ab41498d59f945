"""The processor that numba compiles for: the size of its registers, and a cache of its own."""

import hashlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.registry import cpu_target

Function = TypeVar("Function", bound=Callable[..., Any])

# Asking numba, rather than the processor, respects NUMBA_CPU_NAME and NUMBA_CPU_FEATURES.
_TARGET = cpu_target.target_context.codegen().magic_tuple()
_FEATURES = _TARGET[2].split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4


def cached_njit(function: Function, depends_on: bytes = b"", **options: Any) -> Function:
    """`numba.njit(cache=True)`, with separate files for each processor and each `depends_on`.

    numba names a cache after its function, and numbers the entries without a lock. Two nodes that
    share a disk can take the same number, and one then loads machine code meant for the other.
    """
    digest = hashlib.sha256(repr(_TARGET).encode() + depends_on).hexdigest()
    function.__qualname__ += f"_{digest[:8]}"
    return cast(Function, numba.njit(cache=True, **options)(function))
