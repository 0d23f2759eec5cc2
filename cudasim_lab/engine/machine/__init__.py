"""Runs a program: which block and warp go next, and one warp's instructions."""
