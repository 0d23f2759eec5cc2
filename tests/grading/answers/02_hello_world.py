import numpy as np
from attempts import valid, wrong

from cudasim_lab import cuda


@wrong("lines_printed", "wrong-prediction")
def only_one_thread_is_first(blocks, threads):
    return blocks * threads + 1 + threads


@wrong("last_one_speaks", "wrong-output")
@cuda.jit
def counts_from_one():
    if cuda.threadIdx.x == cuda.blockDim.x:
        print("block", cuda.blockIdx.x, "ends with thread", cuda.threadIdx.x)


@wrong("triangle_numbers", "never-written")
@cuda.jit
def rebinds_the_name(out):
    t = cuda.threadIdx.x
    out = t * (t + 1) // 2  # noqa: F841


@valid("triangle_numbers")
@cuda.jit
def adds_them_up(out):
    total = 0
    for k in range(cuda.threadIdx.x + 1):
        total += k
    out[cuda.threadIdx.x] = total


@cuda.jit
def greet():
    print("hello from block", cuda.blockIdx.x)


@wrong("greet_then_leave", "requirement", says="before the greetings")
def waits_too_late(blocks, threads):
    greet[blocks, threads]()
    print("goodbye")
    cuda.synchronize()


@wrong("greet_then_leave", "wrong-output", says="still waiting on the GPU")
def never_waits(blocks, threads):
    greet[blocks, threads]()
    print("goodbye")


@wrong("greet_then_leave", "wrong-output")
def threads_first(blocks, threads):
    greet[threads, blocks]()
    cuda.synchronize()
    print("goodbye")


@wrong("can_launch", "wrong-prediction", says="(1, 1, 65)")
def only_counts_threads(grid, block):
    return block[0] * block[1] * block[2] <= 1024


@wrong("corner_threads", "wrong-output")
@cuda.jit
def only_tests_x():
    size = cuda.blockDim
    if cuda.threadIdx.x == size.x - 1:
        print("block", cuda.blockIdx.x, cuda.blockIdx.y, "has", size.x * size.y * size.z, "threads")


@valid("last_one_speaks")
@cuda.jit
def the_others_leave():
    if cuda.threadIdx.x + 1 < cuda.blockDim.x:
        return
    print("block ", cuda.grid(1) // cuda.blockDim.x, " ends with thread ", cuda.blockDim.x - 1)


@cuda.jit
def says_hello():
    print("hello from block", cuda.blockIdx.x)


@valid("greet_then_leave")
def waits_on_a_stream(blocks, threads):
    stream = cuda.stream()
    says_hello[(blocks,), (threads, 1), stream]()
    stream.synchronize()
    print("goodbye")


@valid("can_launch")
def with_numpy_booleans(grid, block):
    limits = np.array([2**31 - 1, 65535, 65535, 1024, 1024, 64])
    return (np.array(grid + block) <= limits).all() & (np.prod(block) <= 1024)


@valid("corner_threads")
@cuda.jit
def by_its_flat_number():
    t, d = cuda.threadIdx, cuda.blockDim
    number = 1 + t.x + d.x * (t.y + d.y * t.z)
    if number == d.x * d.y * d.z:
        print("block", cuda.blockIdx.x, cuda.blockIdx.y, "has", number, "threads")


@wrong("can_launch", "wrong-prediction", says="(32, 1, 33)")
def multiplies_only_in_pairs(grid, block):
    x, y, z = block
    fits = x * y <= 1024 and z <= 64 and (x * y * z <= 1024 or 1 in (x, y))
    return fits and grid[0] < 2**31 and max(grid[1:]) <= 65535


@wrong("corner_threads", "wrong-output")
@cuda.jit
def takes_x_to_be_the_longest():
    t, d = cuda.threadIdx, cuda.blockDim
    if t.x == max(d.x, d.y, d.z) - 1 and t.y == d.y - 1 and t.z == d.z - 1:
        print("block", cuda.blockIdx.x, cuda.blockIdx.y, "has", d.x * d.y * d.z, "threads")
