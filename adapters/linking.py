"""Lets kernels call the functions of a C library, and so do that without the interpreter."""

import ctypes

from llvmlite import binding
from numba import types

ADDRESS = types.uintp

# Take a lock only in kernels, so that no holder of it ever waits for the interpreter.
acquire = types.ExternalFunction("PyThread_acquire_lock", types.int32(ADDRESS, types.int32))
release = types.ExternalFunction("PyThread_release_lock", types.void(ADDRESS))


def link(library: ctypes.CDLL, *functions: types.ExternalFunction) -> None:
    """Make these functions known to numba. They are linked by name, so kernels can be cached."""
    for function in functions:
        address = ctypes.cast(getattr(library, function.symbol), ctypes.c_void_p)
        binding.add_symbol(function.symbol, address.value)


def new_lock() -> int:
    """The address of a lock, for kernels to `acquire` and `release`."""
    allocate = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))
    return int(allocate())


link(ctypes.pythonapi, acquire, release)
