"""Turns a long launch's kernel into machine code, and gives its blocks to all the cores.

The compiled kernel does arithmetic, control flow and plain loads, and calls the interpreter's own
routines for the rest. It is optimistic: at a fault, a race, or anything else that the interpreter
might treat differently, memory is put back and the launch runs again with more care. So it never
changes a result, a finding or a counter.

    policy            whether to compile
    flow, widths      what is known about each straight run of code, and each register
    emit, values      the kernel in LLVM's language
    machine_code      LLVM compiles it
    team, merging     the cores run it, and their counts are added up
"""
