"""Generated kernels, against Python running the same source a thread at a time."""

import generate
import numpy as np
import pytest
from snippets import define

from cudasim_lab import cuda


@pytest.mark.parametrize("seed", range(60))
def test_a_warp_gives_what_its_threads_would_alone(seed):
    source = generate.program(seed)
    data, expected = generate.inputs(seed)
    thread = define(source, {"device": lambda function: function})["thread"]
    for i in range(generate.THREADS):
        thread(i, data.tolist(), expected)
    np.testing.assert_array_equal(generate.launch(source, seed, cuda), expected, source)
