"""What the benchmarks share: the recorded kernels, a stopwatch, and fresh processes."""

import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

TIMINGS = Path(__file__).parents[1] / "tests" / "corpus" / "timings"


def ladders():
    """Each "ladder/step" of the recorded kernels, built on whatever `numba.cuda` now is."""
    module = runpy.run_path(str(TIMINGS / "kernels.py"))
    return {
        f"{ladder}/{name}": step
        for ladder, (_, rungs) in module["LADDERS"].items()
        for name, step in rungs.items()
    }


def our_ladders():
    import cudasim_lab as lab
    from cudasim_lab.runtime.launch.repeats import repeats

    repeats.enabled = False  # or only the first of several timed launches would run
    lab.use_backend("sim")
    lab.patch_numba()
    return ladders()


def best_seconds(action, repeats):
    """The least processor time of several runs, since noise only ever adds."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def in_new_process(script, *arguments, **environment):
    """Run a script, and return the JSON that it prints."""
    command = [sys.executable, str(script), *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def verdict(figure, target, met):
    print(f"{figure}  (target: {target}{'' if met else ', MISSED'})")
