"""A function's basic blocks, in an order that makes lanes rejoin where a GPU's would.

The engine runs the lanes in the earliest block first. So a block comes after all that lead to it,
each loop has one latch after its whole body, and the loop's way out comes after that latch. Where
this leaves a choice, blocks keep the order of the text.
"""

import heapq
from dataclasses import dataclass, field, replace

from .syntax import Function, Module, Not, Statement, names_in

_ENDINGS = ("bra", "brx", "ret", "exit", "trap")


@dataclass(eq=False)
class Node:
    """Runs its statements, and goes to a successor.

    An `ending` of "bra" has a guard, and goes to the first successor if it holds. With no ending,
    there is one successor.
    """

    position: float
    statements: list[Statement] = field(default_factory=list)
    ending: Statement | None = None
    successors: list["Node"] = field(default_factory=list)
    predecessors: list["Node"] = field(default_factory=list)
    jump: Statement | None = None  # the `bra` with no guard that it ends in, if any
    is_loop_header: bool = False
    dominators: int = 0  # a bit for each block, by its place in the order


def ordered_blocks(module: Module, function: Function) -> list[Node]:
    nodes, back_edges = _search(_split(module, function))
    _link(nodes)
    latches = _one_latch_each(nodes, back_edges)
    _link(nodes)
    order = _sort(nodes, latches)
    _find_dominators(order)
    return order


def _split(module: Module, function: Function) -> Node:
    entry = node = Node(0)
    labels: dict[str, Node] = {}
    jumps: list[tuple[Node, Statement]] = []

    def follow(previous: Node, falls_through: bool = True) -> Node:
        following = Node(previous.position + 1)
        previous.successors += [following] * falls_through
        return following

    for statement in function.statements:
        guard, skipping = statement.guard, None
        if statement.op == "label":
            node = labels[str(statement.operands[0])] = follow(node)
            continue
        if guard is not None and statement.op != "bra":
            opposite = guard.name if isinstance(guard, Not) else Not(guard)
            node.ending = replace(statement, op="bra", modifiers=(), operands=(), guard=opposite)
            skipping, node = node, follow(node)
            statement = replace(statement, guard=None)
        if statement.op in _ENDINGS:
            if statement.op in ("bra", "brx"):
                jumps.append((node, statement))
            if statement.op != "bra" or guard is not None:
                node.ending = statement
            else:
                node.jump = statement
            node = follow(node, falls_through=statement.guard is not None)
        else:
            node.statements.append(statement)
            node = follow(node) if skipping else node
        if skipping:
            skipping.successors.insert(0, node)

    for node, statement in jumps:
        last = "".join(names_in(statement.operands[-1:]))
        targets = names_in(function.branch_tables.get(last, last))
        if missing := [name for name in targets if name not in labels]:
            raise module.invalid(statement.line, f"there is no label `{missing[0]}`")
        node.successors[:0] = [labels[name] for name in targets]
    return entry


def _search(entry: Node) -> tuple[list[Node], dict[Node, list[Node]]]:
    """The reachable blocks, and for each loop's header the blocks that jump back to it."""
    seen, open_nodes = {entry: None}, {entry}
    back_edges: dict[Node, list[Node]] = {}
    stack = [(entry, iter(entry.successors))]
    while stack:
        node, remaining = stack[-1]
        successor = next(remaining, None)
        if successor is None:
            open_nodes.remove(stack.pop()[0])
        elif successor in open_nodes:
            back_edges.setdefault(successor, []).append(node)
        elif successor not in seen:
            seen[successor] = None
            open_nodes.add(successor)
            stack.append((successor, iter(successor.successors)))
    return list(seen), back_edges


def _link(nodes: list[Node]) -> None:
    for node in nodes:
        node.predecessors = []
    for node in nodes:
        for successor in node.successors:
            successor.predecessors.append(node)


def _one_latch_each(nodes: list[Node], back_edges: dict[Node, list[Node]]) -> dict[Node, Node]:
    """Otherwise lanes that `continue` would start the next turn without the rest."""
    latches = {}
    for header, sources in back_edges.items():
        header.is_loop_header = True
        if len(sources) == 1 and sources[0].ending is None:
            latches[header] = sources[0]
            continue
        latch = latches[header] = Node(max(n.position for n in sources) + 0.5, [], None, [header])
        nodes.append(latch)
        for source in sources:
            source.successors = [latch if n is header else n for n in source.successors]
    return latches


def _loop_body(header: Node, latch: Node) -> set[Node]:
    body, pending = {header}, [latch]
    while pending:
        if (node := pending.pop()) not in body:
            body.add(node)
            pending += node.predecessors
    return body


def _sort(nodes: list[Node], latches: dict[Node, Node]) -> list[Node]:
    later = {n: [s for s in n.successors if latches.get(s) is not n] for n in nodes}
    for header, latch in latches.items():
        body = _loop_body(header, latch)
        for node in body:
            tests_loop = node is header or latch in node.successors
            # What leads up to a `break` or a `return` may stay where it was written.
            later[latch] += [
                target
                for target in node.successors
                if target not in body and (tests_loop or len(target.predecessors) > 1)
            ]

    waiting = dict.fromkeys(nodes, 0)
    for targets in later.values():
        for target in targets:
            waiting[target] += 1
    number = {node: k for k, node in enumerate(nodes)}
    order: list[Node] = []
    ready = [(0.0, 0)]
    while waiting:
        # Nothing is ready only in a loop that a `goto` can enter in two places.
        node = nodes[heapq.heappop(ready)[1]] if ready else min(waiting, key=number.__getitem__)
        order.append(node)
        del waiting[node]
        for target in later[node]:
            if target in waiting:
                waiting[target] -= 1
                if not waiting[target]:
                    heapq.heappush(ready, (target.position, number[target]))
    return order


def _find_dominators(order: list[Node]) -> None:
    for node in order:
        node.dominators = -1
    order[0].dominators = 1
    changed = True
    while changed:
        changed = False
        for place, node in enumerate(order[1:], 1):
            common = -1
            for predecessor in node.predecessors:
                common &= predecessor.dominators
            if (common := common | 1 << place) != node.dominators:
                node.dominators, changed = common, True
