"""How kernels are compiled, which builds on the inside of one release of numba."""
