"""Races in which every thread stores the same value, and it does not matter who sees it when."""

import operator

from ....ir import OPERATIONS, Instruction, Operand
from ..analysis import BARRIERS
from .dependence import COMPARES, COPIES, Dependence, Term, Test, atomic_of

_SYNCS = (*BARRIERS, "syncwarp", "fence", "call")


def is_common(
    d: Dependence, operand: Operand, at: Instruction, across_blocks: bool, by_element: bool = True
) -> bool:
    """Whether all the threads that access one element with `at` agree on an operand there."""
    names = ("blockDim", "gridDim", *(() if across_blocks else ("blockIdx",)))
    barriers = ("grid_barrier",) if across_blocks else BARRIERS
    given, tests = _picks_the_element(d, at) if by_element else {0}, d.tests_before(at)

    def is_pinned(term: Term) -> bool:
        about = (test.about(Term(term.unknown)) for test in tests)
        return any(test and test.op == "eq" and not test.right.unknown for test in about)

    def counts_in_step(i: Instruction) -> bool:
        return any(j.op in barriers for k in d.innermost_loop(i) or () for j in d.program.blocks[k])

    def is_repeatable(i: Instruction) -> bool:
        if i.op == "load":
            return not any(j.op != "load" and d.may_alias(i, j) for j in d.accesses)
        if i.op == "special":
            return str(i.detail).startswith(names)
        return i.op == "index" or OPERATIONS[i.op].pure

    seen, pending = set(), [operand]
    while pending:
        if (register := pending.pop()) < 0 or register in seen:
            continue
        seen.add(register)
        if d.term(register).unknown in given or is_pinned(d.term(register)):
            continue
        sources = d.writers[register]
        if len(sources) > 2 or (len(sources) == 2 and not counts_in_step(sources[1])):
            return False
        if not all(map(is_repeatable, sources)):
            return False
        pending += [each for i in sources for each in i.operands]
    return True


def _picks_the_element(d: Dependence, access: Instruction) -> set[int]:
    """The unknowns that can be worked out from an access's address."""
    found, pending = {0}, [access.operands[0]]
    while pending:
        found.add(d.term(register := pending.pop()).unknown)
        if register < 0 or len(d.writers[register]) != 1:
            continue
        (i,) = d.writers[register]
        unknown = [each for each in i.operands if d.term(each).unknown]
        if i.op == "index":
            pending += i.operands[:2]
        elif i.op in (*COPIES, "add", "sub", "mul", "shl") and len(unknown) == 1:
            pending += unknown
    return found


def is_flag_beside(d: Dependence, i: Instruction, leader: Instruction, across: bool) -> bool:
    """Whether `i` is a store that whoever does `leader` to that element does just the same."""
    is_store = i.op == "store" and d.go_together(i, leader)
    return is_store and all(is_common(d, each, leader, across) for each in i.operands)


def reads_its_own_store(d: Dependence, load: Instruction, store: Instruction) -> bool:
    """If the stores do not race, they are of one value, and the thread has stored it already."""
    is_after = d.dominates(store, load) and d.same_element(store, load)
    return is_after and not any(i.op in _SYNCS for i in d.between(store, load))


def only_saves_a_store(d: Dependence, load: Instruction, store: Instruction, across: bool) -> bool:
    """As in `if x[i] == 0: x[i] = 1`, where a thread that reads too early just stores it again."""

    def stores_it_here(i: Instruction) -> bool:
        is_plain = i.op == "store" or (atomic_of(i) == "exch" and not d.users[i.result])
        is_alike = is_plain and d.term(i.operands[1]) == d.term(store.operands[1])
        return is_alike and d.same_element(i, load)

    own = [i for i in d.accesses if stores_it_here(i)]
    # Another expression may reach the same element, so its index says nothing about the value.
    by_element = d.same_element(load, store)
    if atomic_of(store) not in ("", "exch") or not own:
        return False
    if not is_common(d, store.operands[1], store, across, by_element):
        return False

    def is_beside(i: Instruction) -> bool:
        return not stores_it_here(i) and any(is_flag_beside(d, i, each, across) for each in own)

    effects = list(d.effects_of(load, is_beside))
    return bool(effects) and all(map(stores_it_here, effects))


def cannot_tell(d: Dependence, load: Instruction, store: Instruction, across: bool) -> bool:
    """As in `if level[v] == 3`, while other threads turn -1 into 4: it fails before and after."""
    if store.op != "store" or store.dtype.kind == "f":
        return False
    if not is_common(d, store.operands[1], store, across):
        return False
    tests = d.tests_before(store)
    new = d.term(store.operands[1])
    equals = filter(None, (test.about(Term(new.unknown)) for test in tests if test.op == "eq"))
    news = [new, *(Term(test.right.unknown, test.right.offset + new.offset) for test in equals)]
    olds = (d.term(i.result) for i in d.accesses if i.op == "load" and d.same_element(i, store))
    guards = [guard for old in olds for test in tests if (guard := test.about(old))]
    own = d.term(load.result)

    def is_blind(op: str, other: Term) -> bool:
        """Whether `element op other` is the same before and after the store."""
        after = next((_compare(op, n, other) for n in news if n.unknown == other.unknown), None)
        if op in ("eq", "ne") and after == (op == "ne"):
            return any(_rules_out(guard, other) for guard in guards)
        before = (_compare(op, guard.right, other) for guard in guards if guard.op == "eq")
        return after is not None and after in before

    def is_safe(i: Instruction) -> bool:
        terms = [d.term(operand) for operand in i.operands]
        if i.op in COMPARES and i.dtype.kind != "f":
            test = Test(i.op, *terms).about(own)
            if test and is_blind(test.op, test.right):
                return True
        # Where a blind test has shown what the value is, it is not one that the store changes.
        known = filter(None, (test.about(own) for test in d.tests_before(i)))
        return any(test.op == "eq" and is_blind("eq", test.right) for test in known)

    def is_copy(i: Instruction) -> bool:
        return i.op in COPIES and not d.is_variable(i.result)

    return all(is_copy(i) or is_safe(i) for i in d.flows_from(load, is_copy).values())


def _rules_out(guard: Test, value: Term) -> bool:
    """A constant that marks an element as unset is taken to be no value of a counter."""
    passes = _compare(guard.op, value, guard.right)
    return not guard.right.unknown and guard.op != "ne" if passes is None else not passes


def _compare(op: str, left: Term, right: Term) -> bool | None:
    """None if that depends on an unknown."""
    if left.unknown != right.unknown:
        return None
    return bool(getattr(operator, op)(left.offset, right.offset))
