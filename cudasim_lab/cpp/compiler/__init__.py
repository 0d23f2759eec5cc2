"""From CUDA C++ to PTX and to an executable."""
