"""Runs OpenCL kernels for pocl.py, in the Python that has PoCL. Its messages are pickles."""

import pickle
import sys
import time
from functools import cache

import numpy as np
import pyopencl as cl

(platform,) = (each for each in cl.get_platforms() if "PoCL" in each.version)
context = cl.Context(platform.get_devices(cl.device_type.CPU))
queue = cl.CommandQueue(context)


@cache
def build(source):
    return cl.Program(context, source).build().all_kernels()[0]


def launch(source, grid, block, arrays, n):
    """The seconds that it took, with compiling if the source is new, and the last array."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=array) for array in arrays]
    threads = [blocks * width for blocks, width in zip(grid, block, strict=True)]
    start = time.perf_counter()
    build(source)(queue, threads, block, *buffers, np.int32(n))
    queue.finish()
    seconds = time.perf_counter() - start
    cl.enqueue_copy(queue, arrays[-1], buffers[-1])
    return seconds, arrays[-1]


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):
        pickle.dump(launch(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
