"""The Numba and LLVM plumbing that the rest of the engine stands on."""
