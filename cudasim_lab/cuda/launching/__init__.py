"""Kernels and their launches. It is not called `kernels`, which numba.cuda has a use for."""
