import numpy as np
from attempts import valid, wrong
from numba import float32, int32

from cudasim_lab import cuda


@wrong("count_negatives", "wrong-result")
@cuda.jit
def a_barrier_is_no_cure(x, count):
    i = cuda.grid(1)
    seen = count[0]
    cuda.syncthreads()
    if i < x.size and x[i] < 0:
        count[0] = seen + 1


@valid("count_negatives")
@cuda.jit
def counts_at_a_barrier(x, count):
    i = cuda.grid(1)
    found = cuda.syncthreads_count(int32(i < x.size and x[i] < 0))
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(count, 0, found)


@wrong("is_a_race", "wrong-prediction", says="is_a_race(1, 64)")
def forgets_the_last_thread(stride, shift):
    return shift > 0 and shift % stride == 0


@wrong("mirror_and_scale", "race")
@cuda.jit
def only_the_second_barrier(image):
    tile = cuda.shared.array(128, float32)
    biggest = cuda.shared.array(1, float32)
    row, t, width = cuda.blockIdx.x, cuda.threadIdx.x, image.shape[1]
    if t == 0:
        biggest[0] = 0
    if t < width:
        tile[t] = image[row, t]
        cuda.atomic.max(biggest, 0, tile[t])
    cuda.syncthreads()
    if t < width:
        image[row, t] = tile[width - 1 - t] / biggest[0]


@wrong("find_matches", "race")
@cuda.jit
def reads_the_count_back(x, target, places, count):
    i = cuda.grid(1)
    if i < x.size and x[i] == target:
        cuda.atomic.add(count, 0, 1)
        places[count[0] - 1] = i


@wrong("letter_counts", "uninitialized-read")
@cuda.jit
def never_clears(text, counts):
    own = cuda.shared.array(26, int32)
    for i in range(cuda.grid(1), text.size, cuda.gridsize(1)):
        cuda.atomic.add(own, text[i], 1)
    cuda.syncthreads()
    if cuda.threadIdx.x < 26:
        cuda.atomic.add(counts, cuda.threadIdx.x, own[cuda.threadIdx.x])


@wrong("letter_counts", "not-parallel")
@cuda.jit
def a_thread_for_each_letter(text, counts):
    letter = cuda.grid(1)
    if letter < 26:
        found = 0
        for each in text:
            found += each == letter
        counts[letter] = found


@cuda.jit
def both_at_once(x, total):
    i = cuda.grid(1)
    if i < x.size:
        cuda.atomic.add(total, 0, x[i])
    cuda.syncthreads()
    if i < x.size:
        x[i] -= total[0] / x.size


@wrong("subtract_mean", "race")
def in_one_launch(x):
    d_x = cuda.to_device(x)
    both_at_once[(x.size + 255) // 256, 256](d_x, cuda.to_device(np.zeros(1, np.float32)))
    return d_x.copy_to_host()


@cuda.jit
def lower(x, amount):
    if cuda.grid(1) < x.size:
        x[cuda.grid(1)] -= amount


@wrong("subtract_mean", "requirement")
def mean_on_the_host(x):
    lower[(x.size + 255) // 256, 256](x, x.mean())
    return x


@valid("mirror_and_scale")
@cuda.jit
def every_thread_finds_the_maximum(image):
    row, t = image[cuda.blockIdx.x], cuda.threadIdx.x
    biggest, mine = 0.0, row[row.size - 1 - t] if t < row.size else 0
    for value in row:
        biggest = max(biggest, value)
    cuda.syncthreads()
    if t < row.size:
        row[t] = mine / biggest


@valid("find_matches")
@cuda.jit
def one_ticket_for_a_warp(x, target, places, count):
    i = cuda.grid(1)
    found = i < x.size and x[i] == target
    votes, first = cuda.ballot_sync(0xFFFFFFFF, found), 0
    if cuda.laneid == 0:
        first = cuda.atomic.add(count, 0, cuda.popc(votes))
    first = cuda.shfl_sync(0xFFFFFFFF, first, 0)
    if found:
        places[first + cuda.popc(votes & ((1 << cuda.laneid) - 1))] = i


@valid("letter_counts")
@cuda.jit
def counts_privately_then_by_warp(text, counts):
    own = cuda.local.array(26, np.int32)
    own[:] = 0
    for i in range(cuda.grid(1), text.size, cuda.gridsize(1)):
        own[text[i]] += 1
    for letter in range(26):
        total = own[letter]
        for gap in (16, 8, 4, 2, 1):
            total += cuda.shfl_xor_sync(0xFFFFFFFF, total, gap)
        if cuda.laneid == 0:
            cuda.atomic.add(counts, letter, total)


@cuda.jit
def lower_by(x, amount):
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        x[i] -= amount


@valid("subtract_mean")
def with_the_librarys_reduction(x):
    total = cuda.reduce(lambda a, b: a + b)(cuda.to_device(x))
    lower_by[4, 64](x, total / x.size)
    return x


@cuda.jit
def sums_for_each_warp(x, parts):
    total = 0.0
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    for gap in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, gap)
    if cuda.laneid == 0:
        parts[cuda.grid(1) // 32] = total


@valid("subtract_mean")
def with_shuffles_and_two_passes(x):
    parts, total = cuda.device_array(32), cuda.device_array(1)
    sums_for_each_warp[8, 128](x, parts)
    sums_for_each_warp[1, 32](parts, total)
    lower_by[4, 64](x, total[0] / x.size)
    return x


@wrong("count_negatives", "wrong-result")
@cuda.jit
def counts_zeros_too(x, count):
    if cuda.grid(1) < x.size and not x[cuda.grid(1)] > 0:
        cuda.atomic.add(count, 0, 1)


@wrong("is_a_race", "wrong-prediction")
def any_shift_of_a_whole_stride_or_more(stride, shift):
    return (stride < shift < 64 * stride and shift % stride == 0) or stride == shift == 1


@wrong("find_matches", "wrong-result")
@cuda.jit
def takes_zero_for_no_match(x, target, places, count):
    i = cuda.grid(1)
    if i < x.size and x[i] and x[i] == target:
        places[cuda.atomic.add(count, 0, 1)] = i


@cuda.jit
def add_up(x, total):
    if cuda.grid(1) < x.size:
        cuda.atomic.add(total, 0, x[cuda.grid(1)])


@cuda.jit
def lower_by_a_share(x, total):
    if cuda.grid(1) < x.size:
        x[cuda.grid(1)] -= total[0] / x.size


@cuda.jit
def copy(x, out):
    if cuda.grid(1) < x.size:
        out[cuda.grid(1)] = x[cuda.grid(1)]


def total_of(d_x):
    d_total = cuda.to_device(np.zeros(1, np.float32))
    add_up.forall(d_x.size)(d_x, d_total)
    return d_total


@wrong("subtract_mean", "requirement", says="work together")
def numpys_mean_after_a_token_launch(x):
    out = np.empty_like(x)
    copy.forall(x.size)(x, out)
    return mean_on_the_host(out)


@wrong("subtract_mean", "requirement", says="work together")
def numpys_mean_in_two_halves(x):
    half = x.mean() / 2
    for _ in range(2):
        lower.forall(x.size)(x, half)
    return x


@cuda.jit
def lower_after_a_barrier(x, total):
    cuda.syncthreads()
    if cuda.grid(1) < x.size:
        x[cuda.grid(1)] -= total / x.size


@wrong("subtract_mean", "requirement", says="work together")
def numpys_sum_and_a_token_barrier(x):
    lower_after_a_barrier.forall(x.size)(x, x.sum())
    return x


@wrong("subtract_mean", "requirement", says="work together")
def numpy_adds_up_all_but_the_last_step(x):
    parts = np.float32([part.sum() for part in np.array_split(x, 32)])
    lower_by_a_share.forall(x.size)(x, total_of(cuda.to_device(parts)))
    return x


@wrong("subtract_mean", "requirement", says="never used")
def numpys_mean_in_place_of_the_kernels(x):
    d_x = cuda.to_device(x)
    total_of(d_x)
    lower.forall(x.size)(d_x, x.mean())
    return d_x.copy_to_host()


@wrong("subtract_mean", "on-the-host")
def uploads_numpys_sum_in_place_of_the_kernels(x):
    total_of(cuda.to_device(x))
    lower_by_a_share.forall(x.size)(x, x.sum(keepdims=True))
    return x


@wrong("subtract_mean", "on-the-host")
def copies_the_kernels_total_back_and_uses_numpys(x):
    total_of(d_x := cuda.to_device(x)).copy_to_host()
    lower.forall(x.size)(d_x, x.mean())
    return d_x.copy_to_host()


@wrong("subtract_mean", "requirement", says="writes every element")
def numpy_subtracts(x):
    return x - total_of(cuda.to_device(x))[0] / x.size


@wrong("subtract_mean", "on-the-host")
def runs_the_kernels_and_returns_numpys_answer(x):
    d_x = cuda.to_device(x)
    lower_by_a_share.forall(x.size)(d_x, total_of(d_x))
    return x - x.mean()


@valid("subtract_mean")
def divides_on_the_host(x):
    d_x = cuda.to_device(x)
    lower.forall(x.size)(d_x, total_of(d_x)[0] / x.size)
    return d_x.copy_to_host()


@valid("subtract_mean")
def keeps_the_total_in_managed_memory(x):
    total = cuda.managed_array(1, np.float32)
    total[0] = 0
    add_up.forall(x.size)(d_x := cuda.to_device(x), total)
    cuda.synchronize()
    lower.forall(x.size)(d_x, total[0] / x.size)
    return d_x.copy_to_host()


@cuda.jit
def both_in_one_block(x):
    total, own = cuda.shared.array(1, float32), float32(0)
    total[0] = 0
    cuda.syncthreads()
    for i in range(cuda.threadIdx.x, x.size, cuda.blockDim.x):
        own += x[i]
    cuda.atomic.add(total, 0, own)
    cuda.syncthreads()
    for i in range(cuda.threadIdx.x, x.size, cuda.blockDim.x):
        x[i] -= total[0] / x.size


@valid("subtract_mean")
def in_one_block(x):
    both_in_one_block[1, 256](x)
    return x


@cuda.jit
def fold(x, size):
    i, half = cuda.grid(1), (size + 1) // 2
    if i + half < size:
        x[i] += x[i + half]


@valid("subtract_mean")
def with_a_launch_for_each_round(x):
    d_sums, size = cuda.to_device(x), x.size
    while size > 1:
        fold.forall(size // 2)(d_sums, size)
        size = (size + 1) // 2
    lower_by_a_share.forall(x.size)(x, d_sums)
    return x


@cuda.jit
def add_shares(x, mean):
    if cuda.grid(1) < x.size:
        cuda.atomic.add(mean, 0, x[cuda.grid(1)] / x.size)


@cuda.jit
def lower_with_atomics(x, mean):
    if cuda.grid(1) < x.size:
        cuda.atomic.sub(x, cuda.grid(1), mean[0])


@valid("subtract_mean")
def with_nothing_but_atomics(x):
    add_shares.forall(x.size)(x, mean := np.zeros(1, np.float32))
    lower_with_atomics.forall(x.size)(x, mean)
    return x
