"""From a kernel, a grid and arguments to a `Launch`, for Python and C++ alike."""
