from functools import partial

import numpy as np
from attempts import valid, wrong

from cudasim_lab import cuda


@wrong("vector_add", "out-of-bounds", says="n = 1,")
@cuda.jit
def no_guard(a, b, out):
    i = cuda.grid(1)
    out[i] = a[i] + b[i]


@wrong("vector_add", "never-written", says="`out[256]` was never written")
@cuda.jit
def forgets_the_block(a, b, out):
    i = cuda.threadIdx.x
    if i < out.size:
        out[i] = a[i] + b[i]


@wrong("vector_add", "not-parallel")
@cuda.jit
def one_thread_does_it_all(a, b, out):
    if cuda.grid(1) == 0:
        for i in range(out.size):
            out[i] = a[i] + b[i]


@wrong("vector_add", "never-written", says="ended here: NotImplementedError")
@cuda.jit
def leaves_the_raise_in(a, b, out):
    raise NotImplementedError()
    out[0] = a[0] + b[0]


@valid("vector_add")
@cuda.jit
def backwards_with_an_early_return(x, y, z):
    i = len(z) - 1 - cuda.grid(1)
    if i < 0:
        return
    z[i] = x[i]
    z[i] += y[i]


@wrong("idle_threads", "wrong-prediction", says="idle_threads(256, 256)")
def a_block_too_many(n, threads):
    return threads - n % threads


@valid("idle_threads")
def with_a_remainder(n, threads):
    return np.int64(-n % threads)


@wrong("saxpy", "race")
@cuda.jit
def only_the_guard_is_fixed(a, x, y):
    i = cuda.blockIdx.x * cuda.gridDim.x + cuda.threadIdx.x
    if i < y.size:
        y[i] = a * x[i] + y[i]


@valid("saxpy")
@cuda.jit
def with_a_fused_multiply_add(a, x, y):
    for i in range(cuda.grid(1), len(y), cuda.gridsize(1)):
        y[i] = cuda.fma(a, x[i], y[i])


@wrong("add_any_size", "never-written")
@cuda.jit
def no_loop(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@wrong("add_any_size", "not-parallel", says="repeat each other's work")
@cuda.jit
def strides_by_a_block(a, b, out):
    for i in range(cuda.grid(1), out.size, cuda.blockDim.x):
        out[i] = a[i] + b[i]


@valid("add_any_size")
@cuda.jit
def a_chunk_for_each_thread(a, b, out):
    chunk = (out.size + cuda.gridsize(1) - 1) // cuda.gridsize(1)
    for i in range(cuda.grid(1) * chunk, min((cuda.grid(1) + 1) * chunk, out.size)):
        out[i] = a[i] + b[i]


@cuda.jit
def scale(a, b):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] *= b[i]


@wrong("multiply_on_gpu", "on-the-host")
def with_numpy(a, b):
    return a * b


@wrong("multiply_on_gpu", "over-budget", says="bytes_to_host")
def passes_host_arrays(a, b):
    scale[4, 128](a, b)
    return a


@valid("multiply_on_gpu")
def in_place_on_the_device(a, b):
    d_a = cuda.to_device(a)
    scale.forall(a.size)(d_a, cuda.to_device(b))
    return d_a.copy_to_host()


@cuda.jit
def move(x, v, time):
    i = cuda.grid(1)
    if i < x.size:
        x[i] += v[i] * time


@wrong("drift", "wrong-result", says="still on the device")
def never_copies_back(x, v, dt, steps):
    d_x, d_v = cuda.to_device(x), cuda.to_device(v)
    for _ in range(steps):
        move.forall(x.size)(d_x, d_v, dt)
    return d_x


@valid("drift")
def in_one_launch(x, v, dt, steps):
    d_x = cuda.to_device(x)
    move.forall(x.size)(d_x, cuda.In(v), dt * steps)
    return d_x.copy_to_host()


@wrong("saxpy", "wrong-result")
@cuda.jit
def takes_a_block_to_be_128(a, x, y):
    i = cuda.blockIdx.x * 128 + cuda.threadIdx.x
    if i < y.size:
        y[i] = a * x[i] + y[i]


@cuda.jit
def product(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] * b[i]


def on_the_grid(grid, a, b):
    d_out = cuda.device_array_like(a)
    product[grid(a.size)](cuda.to_device(a), cuda.to_device(b), d_out)
    return d_out.copy_to_host()


wrong("multiply_on_gpu", "never-written")(partial(on_the_grid, lambda n: (64, 256)))
wrong("multiply_on_gpu", "exception")(partial(on_the_grid, lambda n: (256, n // 256 + 1)))


@wrong("multiply_on_gpu", "over-budget", says="global_load_bytes")
def only_the_first_block_on_the_gpu(a, b):
    return np.append(in_place_on_the_device(a[:256], b[:256]), a[256:] * b[256:])


@wrong("multiply_on_gpu", "requirement", says="a new array")
def copies_back_over_a(a, b):
    d_a = cuda.to_device(a)
    scale.forall(a.size)(d_a, cuda.to_device(b))
    return d_a.copy_to_host(a)


@cuda.jit
def add_to(x, distance):
    if cuda.grid(1) < x.size:
        x[cuda.grid(1)] += distance[cuda.grid(1)]


@wrong("drift", "over-budget", says="flops")
def numpy_works_out_the_distance(x, v, dt, steps):
    d_x = cuda.to_device(x)
    add_to.forall(x.size)(d_x, cuda.to_device(v * dt * steps))
    return d_x.copy_to_host()
