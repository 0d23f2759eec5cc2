"""Python that is valid and mostly senseless: the snippets, with their parts swapped around."""

import ast
import copy
import random
import warnings

import snippets


def mutants(seed):
    chance = random.Random(seed)
    trees = [ast.parse(code) for _, code in snippets.read()]
    expressions = [node for tree in trees for node in ast.walk(tree) if _is_value(node)]
    statements = [node for tree in trees for node in tree.body]
    while True:
        tree = copy.deepcopy(chance.choice(trees))
        for _ in range(chance.choice((1, 1, 2, 3))):
            slots = [
                (node, name, k)
                for node in ast.walk(tree)
                for name, held in ast.iter_fields(node)
                for k, child in (enumerate(held) if isinstance(held, list) else [(None, held)])
                if isinstance(child, ast.stmt) or _is_value(child)
            ]
            node, name, k = chance.choice(slots)
            held = getattr(node, name)
            if k is None:
                setattr(node, name, copy.deepcopy(chance.choice(expressions)))
            elif isinstance(held[k], ast.stmt):
                held.insert(k + chance.randrange(2), copy.deepcopy(chance.choice(statements)))
            else:
                held[k] = copy.deepcopy(chance.choice(expressions))
        try:
            with warnings.catch_warnings(action="ignore"):
                code = ast.unparse(tree)
                snippets.kernel_of(code, {})
        except (SyntaxError, ValueError):
            continue
        yield code


def _is_value(node):
    return isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", 0), ast.Store)
