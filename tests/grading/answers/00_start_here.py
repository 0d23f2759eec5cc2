import numpy as np
from attempts import valid, wrong

from cudasim_lab import cuda


@wrong("add_ten", "never-written")
@cuda.jit
def changes_the_input(x, out):
    x[cuda.threadIdx.x] += 10


@wrong("add_ten", "not-parallel")
@cuda.jit
def keeps_the_loop(x, out):
    for i in range(x.size):
        out[i] = x[i] + 10


@valid("add_ten")
@cuda.jit
def by_place_in_the_grid(x, out):
    out[cuda.grid(1)] = 10 + x[cuda.grid(1)]


@wrong("final_contents", "wrong-prediction")
def as_if_there_were_six_threads():
    return [1, 3, 5, 7, 9, 11]


@wrong("negate_each", "wrong-result", says="x[0]")
@cuda.jit
def hides_the_symptom(x):
    i = cuda.threadIdx.x + 1
    if i < x.size:
        x[i] = -x[i]


@valid("final_contents")
def as_an_array_of_floats():
    return np.array([1.0, 3, 5, 7, 1, 1])


@valid("negate_each")
@cuda.jit
def from_the_other_end(x):
    x[x.size - (cuda.threadIdx.x + 1)] *= -1


@wrong("add_ten", "wrong-result")
@cuda.jit
def goes_through_a_float(x, out):
    out[cuda.threadIdx.x] = np.float32(x[cuda.threadIdx.x]) + np.float32(10)


@wrong("negate_each", "wrong-result")
@cuda.jit
def makes_them_all_negative(x):
    x[cuda.threadIdx.x] = -abs(x[cuda.threadIdx.x])
