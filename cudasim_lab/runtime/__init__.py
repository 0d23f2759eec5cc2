"""A simulated device: a launch goes in, and a Launch comes out.

Each of `results`, `device`, `explain` and `launch` uses only the folders that come before it.
"""

from .device.allocations import Allocation
from .device.memory import Record, View
from .device.simulator import Request, simulator
from .launch.arguments import type_of
from .launch.launcher import run, simulate, submit
from .launch.reporting import report
from .results.config import Config
from .results.counters import Counters
from .results.estimate import Estimate
from .results.launch import Launch
from .results.trace import Trace, TraceEvent

# The package gives these out as `lab.limits`, `lab.record` and `lab.use_device`.
limits, record, use_device = simulator.limits, simulator.record, simulator.use_device

__all__ = [
    "Allocation",
    "Config",
    "Counters",
    "Estimate",
    "Launch",
    "Record",
    "Request",
    "Trace",
    "TraceEvent",
    "View",
    "limits",
    "record",
    "report",
    "run",
    "simulate",
    "simulator",
    "submit",
    "type_of",
    "use_device",
]
