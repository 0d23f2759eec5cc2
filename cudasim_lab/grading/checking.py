"""`lab.check`."""

import os
import sys
from pathlib import Path
from typing import Any

from .errors import GradingError
from .judging.answers import Namespace
from .judging.exercises import find
from .judging.judge import judge
from .judging.verdict import Verdict


def check(answer: Any) -> Verdict:
    """Try an exercise's answer on the simulator. The exercise is found by the function's name.

    The verdict shows itself in a notebook, and is printed elsewhere. Its `.launch` is the launch
    that failed, and `.hint()` prints one more hint.
    """
    names = dict(sys._getframe(1).f_globals)
    if isinstance(answer, str):
        name = answer
    elif hasattr(answer, "__name__"):
        name = answer.__name__.partition("<")[0]  # as in a C++ template's `scale<float>`
        names[name] = answer
    else:
        raise GradingError.also(TypeError)(
            f"`lab.check` takes the function itself, and was given a {type(answer).__name__}\n"
            "help: write `lab.check(my_answer)`, with no brackets after the name"
        )
    verdict = judge(find(name, Path.cwd()), Namespace(names))
    # nbgrader gives a cell its points unless it raises.
    if not verdict and os.environ.get("NBGRADER_EXECUTION"):
        raise GradingError.also(AssertionError)(str(verdict))
    if "IPython" not in sys.modules or sys.modules["IPython"].get_ipython() is None:
        print(verdict)
    return verdict
