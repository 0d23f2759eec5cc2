"""Errors, findings, and how they read."""

from .errors import (
    CompileError,
    CudaError,
    DriverError,
    KernelError,
    KernelWarning,
    LaunchError,
    LimitError,
    NotSimulatedError,
    format_error,
)
from .findings import Finding, Label, Source, Span, Witness, plural

__all__ = [
    "CompileError",
    "CudaError",
    "DriverError",
    "Finding",
    "KernelError",
    "KernelWarning",
    "Label",
    "LaunchError",
    "LimitError",
    "NotSimulatedError",
    "Source",
    "Span",
    "Witness",
    "format_error",
    "plural",
]
