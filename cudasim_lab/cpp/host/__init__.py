"""A running program: its process, and the calls that it makes to CUDA."""
