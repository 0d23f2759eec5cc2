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
    is_users_file,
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
    "is_users_file",
    "plural",
]
