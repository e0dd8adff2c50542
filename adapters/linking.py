"""Lets kernels call the functions of a C library, and so do that without the interpreter."""

import ctypes

from llvmlite import binding
from numba import types

ADDRESS = types.uintp


def link(library: ctypes.CDLL, *functions: types.ExternalFunction) -> None:
    """Make these functions known to numba. They are linked by name, so kernels can be cached."""
    for function in functions:
        address = ctypes.cast(getattr(library, function.symbol), ctypes.c_void_p)
        binding.add_symbol(function.symbol, address.value)
