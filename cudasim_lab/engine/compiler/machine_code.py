"""Has LLVM compile a kernel for this computer's processor."""

import llvmlite.binding as llvm
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

from ...ir import Program
from ..jit.structs import ROW_BYTES
from ..machine.assembler import Code
from .emit import emit
from .flow import Flow
from .values import Kernel


class MachineCode:
    """`address` is that of the function, which lasts as long as this object does."""

    def __init__(self, program: Program, code: Code, careful_indices: bool) -> None:
        flow = Flow(program, code)
        self.runs = [(run.start, run.end) for run in flow.runs.values()]
        self.frame_size = ROW_BYTES * max(len(run.live) + 1 for run in flow.runs.values())
        text = str(emit(program, flow, careful_indices).module)
        with global_compiler_lock:  # Numba may be using LLVM in another thread
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            processor = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
                cpu=llvm.get_host_cpu_name(), features=get_host_cpu_features(), opt=2, jit=True
            )
            module = llvm.parse_assembly(text)
            module.triple, module.data_layout = processor.triple, str(processor.target_data)
            passes = llvm.create_pass_builder(processor, llvm.PipelineTuningOptions(speed_level=1))
            passes.getModulePassManager().run(module, passes)
            self._engine = llvm.create_mcjit_compiler(module, processor)
            self._engine.finalize_object()
            self.address = self._engine.get_function_address(Kernel.NAME)
