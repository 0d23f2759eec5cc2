"""What lets programs that were written for numba.cuda run unchanged."""
