"""The real numba.cuda, and the choice between it and the simulator."""
