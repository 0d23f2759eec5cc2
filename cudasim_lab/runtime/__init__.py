"""A simulated device: a launch goes in, and a Launch comes out."""

from .device.memory import Allocation, Record, View
from .launch.arguments import type_of
from .launch.configuration import Config
from .launch.launcher import record, recording, report, run, simulate
from .limits import limits
from .results.counters import Counters
from .results.estimate import Estimate
from .results.launch import Launch
from .results.trace import Trace, TraceEvent

__all__ = [
    "Allocation",
    "Config",
    "Counters",
    "Estimate",
    "Launch",
    "Record",
    "Trace",
    "TraceEvent",
    "View",
    "limits",
    "record",
    "recording",
    "report",
    "run",
    "simulate",
    "type_of",
]
