"""A program's host code, compiled to an executable with its PTX inside.

Its LLVM text is edited on the way. It says which of the user's lines it is on, so that a failed
call or a crash can be pointed at, and each CUDA function that it declares gets a body that calls
the simulator.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ...diagnostics import CompileError, Finding, Label, Span
from ...frontends.ptx import expression_at
from ...hardware import GpuModel
from ..host.addresses import managed_address
from ..host.api import FUNCTIONS, Site
from . import compile_errors, toolchain
from .debug_info import DebugInfo, unescape
from .device_code import FUNCTION, NAME, DeviceCode, architecture
from .source import Unit

_PLACEHOLDER = "the PTX goes here"
_IN_THE_SHIM = ("cudaLaunchKernel", "cudaLaunchCooperativeKernel")
_API = re.compile(r"^declare .*?\b(i32|void) @((?:cuda|cu[A-Z])\w*)\((.*)\).*$", re.MULTILINE)
_STEP = re.compile(
    rf"  (?:(?P<result>%(?:{NAME})) = )?(?:(?:call|invoke|[su]div|[su]rem|atomicrmw|cmpxchg) .*"
    rf"|(?P<access>load|store) .*, ptr (?P<pointer>[%@](?:{NAME})|\w+ .*), align .*)"
)
_CLOCK = re.compile(
    r"^  (?:%\S+ = )?(?:call|invoke) .*@\"?(?:\\01_)?(?:clock|clock_gettime|gettimeofday"
    r"|timespec_get|QueryPerformanceCounter|_ZN\w+(?:steady|system)_clock3nowEv)\"?\(",
    re.MULTILINE,
)
_COUNT_READING = "  %clock.{} = atomicrmw add ptr @__cudasim_clock_readings, i64 1 monotonic\n"
_ATOMIC = re.compile(r"\b(?:atomicrmw|cmpxchg|load atomic|store atomic) |@_ZNK?St\w*atomic")
_ELEMENT = re.compile(rf"  (%(?:{NAME})) = getelementptr .*?ptr ([%@](?:{NAME}))")


@dataclass(frozen=True)
class HostCode:
    executable: Path
    sites: list[Site]
    warnings: list[Finding]


def compile_host(
    unit: Unit, model: GpuModel, arguments: list[str], folder: Path
) -> tuple[str, list[Finding]]:
    """The first step, which needs no PTX and so can run beside the device's."""
    (placeholder := folder / "placeholder").write_text(_PLACEHOLDER, "utf-8")
    side = ("--cuda-host-only", "-O0", "-ffp-contract=off", *toolchain.position_flags())
    done = toolchain.clang(
        *unit.flags(architecture(model), *side),
        *compile_errors.FLAGS,
        # A variable that was never set is 0, and so a sloppy program does the same on every run.
        *("-ftrivial-auto-var-init=zero", "-gline-tables-only", "-fdebug-compilation-dir=."),
        *("-Xclang", "-fcuda-include-gpubinary", "-Xclang", placeholder),
        *("-S", "-emit-llvm", *arguments, "-o", "-"),
    )
    return done.stdout, compile_errors.check(unit, done)


def link_host(unit: Unit, llvm: str, device: DeviceCode, folder: Path) -> HostCode:
    tracker = _Tracker(unit, llvm, device)
    llvm = FUNCTION.sub(lambda match: tracker.function(match[0]), llvm)
    llvm = _CLOCK.sub(lambda match: _COUNT_READING.format(match.start()) + match[0], llvm)
    llvm = _API.sub(_forwarder, llvm)
    for name in ("malloc", "calloc", "realloc", "free"):
        if re.search(rf"(?m)^declare .*@{name}\(", llvm):
            llvm = re.sub(rf"@{name}(?![-\w$.])", f"@__cudasim_{name}", llvm)
    for number, name in enumerate(device.symbols.managed):
        llvm = _placed_at(llvm, name, managed_address(number))
    embedded = f'[{len(_PLACEHOLDER)} x i8] c"{_PLACEHOLDER}"'
    llvm = _with_start(llvm).replace(embedded, _text_constant(device.text))
    llvm += "@__cudasim_site = external thread_local global i32\n"
    llvm += "@__cudasim_clock_readings = external global i64\n"
    llvm += "declare i32 @__cudasim_call(ptr, i32, ptr)\n"

    source, compiled, executable = (folder / f"program.{kind}" for kind in ("ll", "o", "exe"))
    source.write_text(llvm, "utf-8", errors="surrogateescape")
    target = (*toolchain.system_flags()[:2], *toolchain.position_flags())
    toolchain.succeeded(toolchain.clang(*target, "-O0", "-c", source, "-o", compiled))
    needs_library = re.search(
        r"(?m)^(?:declare .*@(?:_Z(?!n[wa].\(|d[la]Pv.?\()|__cxa_(?!atexit)|__gxx_|__dynamic_cast)"
        r"|@_Z\S+ = external)",
        llvm,
    )
    done = toolchain.link(compiled, executable, bool(needs_library))
    if missing := re.findall(r"undefined symbol: (.+)", done.stderr):
        raise CompileError(*(_undefined(unit, name) for name in missing[:3]))
    toolchain.succeeded(done)
    return HostCode(executable, tracker.sites, list(tracker.warnings.values()))


def _placed_at(llvm: str, variable: str, address: int) -> str:
    use = re.compile(rf"@{re.escape(variable)}(?![-\w$.]| =)")
    rows = llvm.split("\n")
    pointer = f"inttoptr (i64 {address} to ptr)"
    return "\n".join(row if row.startswith("@llvm.") else use.sub(pointer, row) for row in rows)


def _undefined(unit: Unit, name: str) -> Finding:
    name = name.removeprefix("__device_stub__")
    source = unit.source(unit.name)
    assert source is not None
    bare = re.compile(rf"\b{re.escape(name.partition('(')[0].rpartition('::')[2])}\b")
    uses = [(n, bare.search(line)) for n, line in enumerate(source.lines, 1)]
    labels = [Label(Span(source, n, *match.span())) for n, match in uses if match]
    return Finding(
        "compile-error",
        "error",
        "the program has no `main`"
        if name == "main"
        else f"`{name}` is used, but has no definition",
        source.function,
        tuple(labels[:2]),
        help="a program is one file: define it here, or `#include` the file that does",
    )


def _text_constant(text: str) -> str:
    data = text.encode(errors="surrogateescape") + b"\0"
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%02X" % match[0][0], data).decode()
    return f'[{len(data)} x i8] c"{escaped}"'


def _with_start(llvm: str) -> str:
    """Connect to the simulator, and then register the kernels, before any constructor runs."""
    entries = ["{ i32 101, ptr @__cudasim_start, ptr null }"]
    if listed := re.search(r"(?m)^@llvm\.global_ctors = .*", llvm):
        theirs = listed[0].replace("65535, ptr @__cuda_module_ctor", "102, ptr @__cuda_module_ctor")
        entries += re.findall(r"\{ i32 \d+, [^}]*\}", theirs)
        llvm = llvm.replace(listed[0], "")
    kind = "{ i32, ptr, ptr }"
    table = f"[{len(entries)} x {kind}] [{', '.join(f'{kind} {entry}' for entry in entries)}]"
    return f"{llvm}@llvm.global_ctors = appending global {table}\ndeclare void @__cudasim_start()\n"


def _forwarder(match: re.Match[str]) -> str:
    result, name = match[1], match[2]
    if name in _IN_THE_SHIM or name not in FUNCTIONS:
        return match[0]
    kinds = [parameter.split()[0] for parameter in match[3].split(",") if parameter]
    rows = ["  %words = alloca [16 x i64]"]
    for k, kind in enumerate(kinds):
        widen = {"ptr": "ptrtoint", "i64": "bitcast"}.get(kind, "sext")
        rows += [
            f"  %word{k} = {widen} {kind} %given{k} to i64",
            f"  %place{k} = getelementptr i64, ptr %words, i64 {k}",
            f"  store i64 %word{k}, ptr %place{k}",
        ]
    rows += [
        f"  %result = call i32 @__cudasim_call(ptr @name.{name}, i32 {len(kinds)}, ptr %words)",
        "  ret void" if result == "void" else "  ret i32 %result",
    ]
    parameters = ", ".join(f"{kind} %given{k}" for k, kind in enumerate(kinds))
    head = f"define internal {result} @{name}({parameters}) {{"
    return "\n".join([f"@name.{name} = private constant {_text_constant(name)}", head, *rows, "}"])


class _Tracker:
    """Has the program store the number of each site as it reaches it."""

    def __init__(self, unit: Unit, llvm: str, device: DeviceCode) -> None:
        self.debug = DebugInfo(unit, llvm)
        self.sites = [Site()]
        self.warnings: dict[str, Finding] = {}
        # The host's side of a device variable is only a name for cudaMemcpyToSymbol to go by.
        shadows = re.findall(rf"(?m)^@({NAME}) = internal .* undef\b", llvm)
        symbols = device.symbols
        self.shadows = {
            f"@{name}": symbols.variables[name].name
            for name in shadows
            if name in symbols.variables and name not in symbols.managed
        }

    def function(self, text: str) -> str:
        head = text[: text.index("\n")]
        found = re.search(r"!dbg (!\d+)", head)
        if not found or not self.debug.source(found[1]) or "__device_stub__" in head:
            return text
        function = unescape(self.debug.fields(found[1]).get("name", ""))
        variables = set(re.findall(rf"(%(?:{NAME})) = alloca", text))
        used = set(re.findall(rf"(?<!\n )[ (](%(?:{NAME}))", text))
        shadows, rows = dict(self.shadows), []
        # An invoke takes two lines.
        for row in text.replace("\n          to label", " to label").split("\n"):
            if shadows and (element := _ELEMENT.match(row)) and element[2] in shadows:
                shadows[element[1]] = shadows[element[2]]
            step, place = _STEP.match(row), re.search(r"!dbg (!\d+)", row)
            if (
                step
                and place
                and step["pointer"] not in variables
                and (span := self._span(place[1], function))
            ):
                rows.append(f"  store i32 {len(self.sites)}, ptr @__cudasim_site")
                is_store = step["access"] == "store"
                does = {"load": "reads", "store": "writes"}.get(step["access"], "uses")
                polls, is_atomic = "load volatile" in row, bool(_ATOMIC.search(row))
                self.sites.append(Site(span, step["result"] in used, does, polls, is_atomic))
                for name in re.findall(rf"[%@](?:{NAME})", step["pointer"] or ""):
                    if name in shadows:
                        self.warnings.setdefault(
                            shadows[name], _on_host(shadows[name], span, is_store)
                        )
            elif place and "!llvm.loop" in row and (span := self._span(place[1], function)):
                # So that a loop which never ends can be pointed at.
                rows.append(f"  store i32 {len(self.sites)}, ptr @__cudasim_site")
                self.sites.append(Site(span))
            rows.append(row)
        return "\n".join(rows)

    def _span(self, place: str, function: str) -> Span | None:
        source, line = self.debug.source(place), self.debug.line(place)
        source = source and replace(source, function=function)
        column = int(self.debug.fields(place).get("column", 1))
        return expression_at(source, line, column) if source and line else None


def _on_host(name: str, span: Span, writes: bool) -> Finding:
    return Finding(
        "device-variable",
        "warning",
        f"the host {'writes' if writes else 'reads'} `{name}`, which lives on the GPU",
        f"host code, line {span.line}",
        (Label(span),),
        ("this reaches a stand-in on the host, which kernels never see",),
        f"use `cudaMemcpy{'To' if writes else 'From'}Symbol`, or declare it `__managed__`",
    )
