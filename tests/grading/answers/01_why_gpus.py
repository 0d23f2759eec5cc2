from attempts import valid, wrong

from cudasim_lab import cuda


@wrong("peak_flops", "wrong-prediction")
def one_operation_a_tick(sms, units, hertz):
    return sms * units * hertz


@wrong("independent_loops", "requirement")
def afraid_of_any_neighbour():
    return ["a", "e"]


@valid("independent_loops")
def in_another_order():
    return ("e", "a", "c")


@wrong("to_fahrenheit", "wrong-result")
@cuda.jit
def rounds_the_ratio(celsius, fahrenheit):
    i = cuda.grid(1)
    fahrenheit[i] = celsius[i] * (9 // 5) + 32


@valid("to_fahrenheit")
@cuda.jit
def by_thread_number(celsius, fahrenheit):
    fahrenheit[cuda.threadIdx.x] = 1.8 * celsius[cuda.threadIdx.x] + 32


@wrong("polynomial_intensity", "wrong-prediction")
def forgets_the_write(degree, itemsize):
    return 2 * degree / itemsize


@wrong("least_seconds", "wrong-result")
def takes_the_faster(flops, nbytes, peak, bandwidth):
    return min(flops / peak, nbytes / bandwidth)


@wrong("overall_speedup", "wrong-prediction")
def forgets_the_copies(seconds, fraction, gain, copy_seconds):
    return 1 / (1 - fraction + fraction / gain)


@valid("least_seconds")
def from_the_roofline(flops, nbytes, peak, bandwidth):
    return flops / min(peak, flops / nbytes * bandwidth)


@wrong("to_fahrenheit", "wrong-result")
@cuda.jit
def has_never_known_frost(celsius, fahrenheit):
    fahrenheit[cuda.grid(1)] = max(celsius[cuda.grid(1)], 0) * 1.8 + 32


@wrong("least_seconds", "wrong-result")
def rounds_the_arithmetic_down(flops, nbytes, peak, bandwidth):
    return max(flops // peak, nbytes / bandwidth)


@wrong("overall_speedup", "wrong-prediction")
def a_gpu_is_never_slower(seconds, fraction, gain, copy_seconds):
    return 1 / (1 - fraction + fraction / max(gain, 1) + copy_seconds / seconds)
