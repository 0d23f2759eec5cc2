"""Random kernels with nested branches, loops, calls and early exits, each from a seed.

A plain program keeps to small integers, so Python itself can run it a thread at a time. A `mixed`
one has variables of every width, and records each one's final type as well as its value. Every loop
is bounded and every index is in range.
"""

import random

import numpy as np
from snippets import define

THREADS = 70
COLUMNS = 12
VARIABLES = ("p", "q", "r", "s")
TYPES = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "float32", "float64")
FINGERPRINT = -0x1234_5678_1ABC_1E71  # it converts to a different number in each type


def inputs(seed):
    data = np.random.default_rng(seed).integers(-20, 60, THREADS)
    return data, np.zeros((THREADS, COLUMNS))


def launch(source, seed, cuda):
    """Two blocks that each end in a partial warp."""
    kernel = (
        "def kernel(data, out):\n    i = cuda.grid(1)\n    if i < data.size: thread(i, data, out)"
    )
    types = {name: getattr(np, name) for name in TYPES}
    names = define(source + kernel, {**types, "cuda": cuda, "device": cuda.jit(device=True)})
    data, out = inputs(seed)
    cuda.jit(names["kernel"])[2, 40](data, out)
    return out


def program(seed, mixed=False):
    """The source of `thread(i, data, out)` and its helpers, each decorated with `@device`."""
    return _Writer(seed, mixed).program()


class _Writer:
    def __init__(self, seed, mixed):
        self.random = random.Random(seed)
        self.mixed = mixed
        self.lines = []
        self.helpers = []
        self.counters = []  # of the loops around the line in hand
        self.exit = ""

    def one_of(self, *choices):
        return self.random.choice(choices)

    def write(self, depth, text):
        self.lines.append("    " * depth + text)

    def program(self):
        self.write(0, f"@device\ndef fingerprint(x): return float64(type(x)({FINGERPRINT}))")
        for name in ("first", "second")[: self.random.randrange(3)]:
            self.write(0, f"@device\ndef {name}(p, q, i, data):")
            self.write(1, "r, s, path = q, 1, 0")
            self.exit = "return {}"
            self.block(1, 3)
            self.write(1, f"return {self.variable()} + path % 7")
            self.helpers.append(name)
        self.write(0, "@device\ndef thread(i, data, out):")
        self.write(1, "path = 0")
        for name in VARIABLES:
            start = self.one_of("i", "data[i]", "i % 5", "data[i] // 3", "3")
            self.write(1, f"{name} = {self.typed(start)}")
        self.exit = "out[i, 0], out[i, 1] = path, {}; return"
        self.block(1, 6)
        self.write(1, "out[i, 2] = path")
        for k, name in enumerate(VARIABLES):
            self.write(1, f"out[i, {4 + k}] = {name}")
            if self.mixed:
                self.write(1, f"out[i, {8 + k}] = fingerprint({name})")
        return "\n".join(self.lines) + "\n"

    def typed(self, number):
        return f"{self.one_of(*TYPES)}({number})" if self.mixed else number

    def variable(self):
        return self.one_of(*VARIABLES)

    def integer(self, depth):
        return f"int64({self.number(depth)})" if self.mixed else self.number(depth)

    def number(self, depth=2):
        if depth == 0 or self.random.random() < 0.2:
            return self.one_of(*VARIABLES * 2, *self.counters, "i", str(self.random.randrange(9)))
        a, b = self.number(depth - 1), self.number(depth - 1)
        divisor = self.one_of(2, 3, 4, 7, -3)
        forms = [
            lambda: f"({a} {self.one_of('+', '-', '*')} {b})",
            lambda: f"({a} {self.one_of('+', '-')} {b})",
            lambda: f"({a} {self.one_of('//', '%')} {self.typed(abs(divisor))})",
            lambda: f"({a} {self.one_of('//', '%')} {divisor})",
            lambda: f"({self.integer(0)} {self.one_of('&', '|', '^')} {self.integer(depth - 1)})",
            lambda: f"({self.integer(0)} {self.one_of('<<', '>>')} {abs(divisor)})",
            lambda: f"{self.one_of('min', 'max')}({a}, {b})",
            lambda: f"({a} if {self.test(depth - 1)} else {b})",
            lambda: f"({a} {self.one_of('and', 'or')} {b})",
            lambda: f"data[{self.integer(depth - 1)} % {THREADS}]",
            lambda: f"abs({a})",
            lambda: self.typed(self.integer(depth - 1)),
        ]
        if self.helpers and len(self.counters) < 2:
            # Numba compiles a function again for each literal, so these are never bare numbers.
            arguments = f"{self.variable()}, {self.variable()}, i, data"
            forms.append(lambda: f"{self.one_of(*self.helpers)}({arguments})")
        return self.one_of(*forms)()

    def test(self, depth=2):
        order = self.one_of("<", "<=", ">", ">=", "==", "!=")
        forms = [
            lambda: f"{self.variable()} {order} {self.number(min(depth, 1))}",
            lambda: f"(i + {self.integer(0)}) % {self.one_of(2, 3, 5)} {order} 1",
            lambda: f"i & {self.one_of(1, 2, 5, 32)}",
        ]
        if depth:
            forms += [
                lambda: f"({self.test(depth - 1)} {self.one_of('and', 'or')} {self.test(0)})",
                lambda: f"not ({self.test(depth - 1)})",
                lambda: f"{self.number(0)} < {self.variable()} <= {self.number(1)}",
            ]
        return self.one_of(*forms)()

    def bounded(self, name):
        """Small numbers neither overflow nor round, so every order of evaluation agrees."""
        if not self.mixed:
            return f"{name} %= 101"
        return f"{name} = {name} if -200 < {name} < 200 else {self.typed('i')}"

    def block(self, depth, most):
        self.write(depth, f"path = (path * 31 + {len(self.lines)}) % 1000003")
        for _ in range(self.random.randint(1, most)):
            nested = [self.branch, self.branch, self.for_loop, self.while_loop] * (depth < 4)
            self.one_of(self.assignment, self.assignment, self.swap, self.leave, *nested)(depth)

    def assignment(self, depth):
        name = self.variable()
        self.write(depth, f"{name} {self.one_of('=', '=', '+=', '-=')} {self.number()}")
        self.write(depth, self.bounded(name))

    def swap(self, depth):
        names = self.random.sample(VARIABLES, self.one_of(2, 3))
        self.write(depth, f"{', '.join(names)} = {', '.join([*names[1:], names[0]])}")

    def leave(self, depth):
        way = self.one_of(self.exit, *["break", "continue"] * 2 * bool(self.counters))
        rare = "" if way in ("break", "continue") else f"(path + i) % {self.one_of(3, 7)} == 0 and "
        self.write(depth, f"if {rare}{self.test()}:")
        self.write(depth + 1, way.format(self.variable()))

    def branch(self, depth):
        heads = [f"if {self.test()}:", f"elif {self.test()}:", "else:"]
        for head in self.one_of(heads[:1], heads[::2], heads):
            self.write(depth, head)
            self.block(depth + 1, 2)

    def for_loop(self, depth):
        name, count = f"k{len(self.lines)}", f"{self.integer(0)} % 4"
        items = self.one_of(
            f"range({count})",
            f"range(i % 3, {count} + 3, 2)",
            f"range({count}, -1, -1)",
            f"range({count}, 2, i % 2 * 3 - 1)",
            f"range({self.one_of(0, 1, 3)})",
            f"data[i : i + {count}]",
            "(4, 1)",
        )
        self.write(depth, f"for {name} in {items}:")
        self.loop_body(depth, name)

    def while_loop(self, depth):
        name = f"n{len(self.lines)}"
        self.write(depth, f"{name} = 0")
        head = self.one_of("True", f"{name} < i % 4", f"{name} < 3 and {self.test(1)}")
        self.write(depth, f"while {head}:")
        self.write(depth + 1, f"{name} += 1")
        if head == "True":
            self.write(depth + 1, f"if {name} > i % 3: break")
        self.loop_body(depth, name)

    def loop_body(self, depth, counter):
        self.counters.append(counter)
        self.block(depth + 1, 3)
        self.counters.pop()
        if self.random.random() < 0.25:
            self.write(depth, "else:")
            self.block(depth + 1, 1)
