"""The values that a kernel works with, and Numba's rules for their types."""
