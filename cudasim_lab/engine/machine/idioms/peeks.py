"""Plain reads of an element that atomics are changing, where an atomic has the last word."""

from ....ir import OPERATIONS, Instruction
from .dependence import COMPARES, COPIES, Dependence, Term, atomic_of
from .same_value import is_common, is_flag_beside

_REPACKS = (*COPIES, "and", "or", "shl", "shr", "store", "load")


def is_guess(d: Dependence, load: Instruction) -> bool:
    """Whether it is the value that a compare-and-swap expects, which will notice if it is stale."""
    swaps = [i for i in d.accesses if atomic_of(i) == "cas" and d.may_alias(i, load)]
    copies = d.flows_from(load, lambda i: i.op in _REPACKS).values() if swaps else ()
    guesses = {load.result, *(i.result for i in copies if i.op in _REPACKS)}
    return any(
        swap.operands[2] in guesses
        and d.users[swap.result]
        and (d.block(load) in d.decided_by(swap) or _has_the_last_word(d, load, swap, True))
        for swap in swaps
    )


def is_peek(d: Dependence, load: Instruction, rival: Instruction, across: bool) -> bool:
    """Whether any value that `rival`, an atomic, may leave there leads to the same result."""
    return any(
        i.op == "atomic" and d.same_element(i, load) and _decides(d, load, i, rival, across)
        for i in d.accesses
    )


def _decides(
    d: Dependence, load: Instruction, atomic: Instruction, rival: Instruction, across: bool
) -> bool:
    kind, seen = atomic_of(atomic), d.term(load.result)
    takers = d.flows_from(load, lambda i: i.op != "atomic")
    is_fed = id(atomic) in takers
    if not is_fed and d.block(atomic) not in d.decided_by(load):
        return False
    is_tested, is_alike = bool(d.decided_by(atomic)), atomic_of(rival) == kind
    if kind in ("min", "max", "nanmin", "nanmax"):
        fits = is_alike and _only_bounds(d, load, atomic, kind[-3:])
    elif kind == "cas":
        # If it only ever replaces one value, whatever else a thread sees there is final.
        empty = d.term(atomic.operands[2])
        tests = filter(None, (test.about(seen) for test in d.tests_before(atomic)))
        is_once = is_alike and d.term(rival.operands[2]) == empty and not empty.unknown
        if is_once and is_tested and any(t.op == "eq" and t.right == empty for t in tests):
            return True
        fits = is_tested or (is_once and not is_fed)
    elif kind in ("or", "and", "exch"):
        is_fixed = is_common(d, atomic.operands[1], atomic, across)
        is_masked = kind != "exch" and all(i.op in ("and", "shr", "shl") for i in _direct(d, load))
        fits = not is_fed and (is_fixed or is_masked) and (is_alike or is_tested)
    else:  # a counter, whose result must be put to the same test again
        fits = not is_fed and is_alike and bool(_limits(d, load) & _limits(d, atomic))
    return fits and _has_the_last_word(d, load, atomic, across)


def _direct(d: Dependence, source: Instruction) -> list[Instruction]:
    takers = d.flows_from(source, lambda i: i.op in COPIES).values()
    return [i for i in takers if i.op not in COPIES]


def _limits(d: Dependence, source: Instruction) -> set[Term]:
    compared = (each for i in _direct(d, source) if i.op in COMPARES for each in i.operands)
    return set(map(d.term, compared)) - {d.term(source.result)}


def _only_bounds(d: Dependence, load: Instruction, atomic: Instruction, kind: str) -> bool:
    """Whether the value only starts a running minimum, or spares a useless atomic."""

    def carries(i: Instruction) -> bool:
        return i.op in (*COPIES, kind, "select") or i.op.startswith("shuffle") or d.is_scratch(i)

    takers = d.flows_from(load, lambda i: carries(i) or i.op == "load").values()
    if any(OPERATIONS[i.op].pure and not carries(i) and i.op not in COMPARES for i in takers):
        return False
    if any(i is atomic for i in takers):
        return True
    seen, value = d.term(load.result), d.term(atomic.operands[1])
    if _limits(d, load) != {value}:
        return False
    useless = ("lt", "le", "eq") if kind == "min" else ("gt", "ge", "eq")
    tests = filter(None, (test.about(seen) for test in d.tests_before(atomic)))
    return not any(test.right == value and test.op in useless for test in tests)


def _retries_a_stale_value(d: Dependence, load: Instruction, swap: Instruction) -> bool:
    """Whether a loop swaps in what was worked out before it, from the first value that was seen."""
    loop, sources = d.innermost_loop(swap), d.writers[swap.operands[1]]
    if atomic_of(swap) != "cas" or not loop or d.block(load) in loop:
        return False
    while len(sources) == 1 and sources[0].op in COPIES:
        sources = d.writers[sources[0].operands[0]]
    takers = d.flows_from(load)
    return bool(sources) and all(id(i) in takers and d.block(i) not in loop for i in sources)


def relaxes(d: Dependence, load: Instruction, rival: Instruction) -> bool:
    """As in a search for shortest paths: a stale distance only puts an update off for a round."""
    kind = atomic_of(rival)

    def is_update(i: Instruction) -> bool:
        return atomic_of(i) == kind and d.may_alias(i, load)

    def carries(i: Instruction) -> bool:
        if i.op == "sub":
            return d.term(i.operands[0]) == d.term(load.result)
        return i.op in (*COPIES, "add", kind)

    takers = d.flows_from(load, carries).values()
    updates = [i for i in takers if is_update(i) and not d.same_element(i, load)]
    if kind not in ("min", "max") or not updates:
        return False
    if not all(carries(i) or is_update(i) or i.op in COMPARES for i in takers):
        return False
    # There must be a next round, and a flag or a queue is how a kernel asks for one.
    decided = set().union(*map(d.decided_by, updates))
    flags = [i for i in d.accesses if any(is_flag_beside(d, i, each, True) for each in updates)]
    if not flags and not any(d.block(i) in decided for i in d.accesses if i.op != "load"):
        return False
    excused = set(map(id, flags + updates))
    return not any(d.effects_of(load, lambda i: id(i) in excused, decided))


def _has_the_last_word(d: Dependence, load: Instruction, atomic: Instruction, across: bool) -> bool:
    """Whether all else that depends on the load depends on the atomic's result too."""
    if _retries_a_stale_value(d, load, atomic):
        return False
    replaced = {
        key for key, i in d.flows_from(atomic).items() if d.is_variable(i.result) or d.is_scratch(i)
    }
    variables = {i.result for i in d.instructions if id(i) in replaced} | {atomic.result}
    scratch = [i for i in d.accesses if id(i) in replaced and i.op == "store"]

    def is_excused(i: Instruction) -> bool:
        if i.op == "atomic":
            return i is atomic or (atomic_of(i) == atomic_of(atomic) and d.same_element(i, load))
        if i.op == "store":
            is_replaced = d.is_scratch(i) and any(d.may_alias(i, other) for other in scratch)
            return is_replaced or is_flag_beside(d, i, atomic, across)
        return i.result is not None and i.result in variables

    # The load may write straight into the variable that the atomic's result then replaces.
    if load.result in variables:
        return True
    return not any(d.effects_of(load, is_excused, d.decided_by(atomic)))
