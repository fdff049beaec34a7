"""Mutation-tests the rules and the two stream grammars, outside CI: `python tests/mutate.py [COUNT [SEED]]`.

A mutant is the code with one small change. Each is made in a forked process, so no file is changed. It meets the
quick tests of its folder and some faults of the rules that use the changed code. A survivor fails none of them.
"""

import ast
import gc
import inspect
import multiprocessing
import random
import signal
import sys
from copy import deepcopy
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import NamedTuple

import pytest
from _pytest.runner import runtestprotocol

import wireproof.engine.examine
from wireproof.rules.registry import RULES

TESTS, PACKAGE = Path(__file__).parent, Path(wireproof.__file__).parent
EVERY_FOLDERS_TESTS = "test_protocol_edges.py"
QUICK_TESTS = {
    "common": ["test_rule_edges.py", "test_messages.py"],
    "relay": ["test_relay_rules.py"],
    "responses": ["test_responses.py"],
    "messages": ["test_messages.py"],
}
# The module of the rules that report each grammar's breaches.
GRAMMARS = {"responses": "wireproof.rules.responses.lifecycle", "messages": "wireproof.rules.messages.events"}
MOST_FAULTS = 6  # for one mutant
MOST_SECONDS = 20  # of CPU for one mutant, which may loop for ever
PROCESSES = 4
OTHER_OPERATOR = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}
collected = []  # pytest's items, which the forked processes inherit


class Mutant(NamedTuple):
    path: Path
    statement: int  # its position in the module
    old: ast.expr
    new: ast.expr

    def __str__(self):
        return f"{self.path.relative_to(PACKAGE)}:{self.old.lineno}: {ast.unparse(self.old)} -> {ast.unparse(self.new)}"


def replacements(node):
    match node:
        case ast.Compare(left, [operator, *others], right):
            yield ast.Compare(left, [OTHER_OPERATOR[type(operator)](), *others], right)
        case ast.BoolOp(operator, values):
            for dropped in values:
                kept = [value for value in values if value is not dropped]
                yield ast.BoolOp(operator, kept) if len(kept) > 1 else kept[0]
        case ast.UnaryOp(ast.Not(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Yield():
            yield ast.YieldFrom(ast.Tuple([], ast.Load()))
        case ast.Call(ast.Name("Transition") as name, [state, _, _]):
            yield ast.Call(name, [state], [])
        case ast.Tuple([state, ast.Attribute(ast.Name("Defect"))]):
            yield ast.Tuple([state, ast.Constant(None)], ast.Load())


def deciding_nodes(node):
    """Every node but those that only word a finding, or narrow a type."""
    match node:
        case ast.Assert() | ast.JoinedStr() | ast.Call(ast.Name("Finding" | "Undecided")):
            return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from deciding_nodes(child)


def all_mutants():
    paths = [path for folder in QUICK_TESTS for path in sorted((PACKAGE / "rules" / folder).glob("*.py"))]
    for path in [*paths, *(PACKAGE / "protocols" / name / "grammar.py" for name in GRAMMARS)]:
        for position, statement in enumerate(ast.parse(path.read_text()).body):
            if not isinstance(statement, ast.ClassDef):
                for old in deciding_nodes(statement):
                    yield from (Mutant(path, position, old, new) for new in replacements(old))


class Mutation(ast.NodeTransformer):
    def __init__(self, mutant):
        self.old, self.new = ast.dump(mutant.old, include_attributes=True), mutant.new

    def visit(self, node):
        if type(node).__name__ in self.old[:12] and ast.dump(node, include_attributes=True) == self.old:
            return ast.copy_location(deepcopy(self.new), node)
        return self.generic_visit(node)


def code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def apply(mutant):
    """Give the loaded module the changed statement."""
    module = import_module(".".join(mutant.path.relative_to(PACKAGE.parent).with_suffix("").parts))
    tree = Mutation(mutant).visit(ast.parse(mutant.path.read_text()))
    statement = ast.fix_missing_locations(tree).body[mutant.statement]
    if not isinstance(statement, ast.FunctionDef):
        for later in tree.body[mutant.statement :]:  # a table may hold the changed value
            if isinstance(later, ast.Assign | ast.AnnAssign) and name_of(later):
                assign(module, name_of(later), eval(ast.unparse(later.value), vars(module)))
        return
    compiled = compile(tree, str(mutant.path), "exec")
    changed = {(code.co_qualname, code.co_firstlineno): code for code in code_objects(compiled)}
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__globals__ is vars(module):
            function.__code__ = changed[function.__code__.co_qualname, function.__code__.co_firstlineno]


def assign(module, name, value):
    """A table is changed in place, since other modules have imported it."""
    if isinstance(value, dict):
        vars(module)[name].update(value)
    else:
        vars(module)[name] = value


def name_of(statement):
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return name
    return ""


def rules_changed(mutant):
    """The ids of the rules that use the changed statement, directly or through others in its folder."""
    folder = mutant.path.parent
    if mutant.path.name == "grammar.py":
        return {rule.id for rule in RULES.values() if rule.check.__module__ == GRAMMARS[folder.name]}
    statements = [statement for path in folder.glob("*.py") for statement in ast.parse(path.read_text()).body]
    uses = [(name_of(each), {node.id for node in ast.walk(each) if isinstance(node, ast.Name)}) for each in statements]
    reached = {name_of(ast.parse(mutant.path.read_text()).body[mutant.statement])}
    while users := {name for name, used in uses if used & reached} - reached:
        reached |= users
    own = [rule for rule in RULES.values() if f".{folder.name}." in rule.check.__module__]
    is_view = mutant.path.name == "views.py"
    return {rule.id for rule in own if is_view or rule.check.__name__ in reached}


def tests_for(mutant):
    folder, rules = mutant.path.parent.name, rules_changed(mutant)
    quick, faults = [], []
    for item in collected:
        if item.originalname == "test_one_fault_trips_one_rule":
            fault = item.callspec.params["fault"]
            if fault.trips in rules and (folder not in GRAMMARS or fault.protocol == folder):
                faults.append(item)
        elif item.path.name in [EVERY_FOLDERS_TESTS, *QUICK_TESTS[folder]] and is_quick(item):
            quick.append(item)
    return quick + random.Random(0).sample(faults, min(len(faults), MOST_FAULTS))


def is_quick(item):
    is_drawn, needs_outside_data = hasattr(item.function, "hypothesis"), item.get_closest_marker("skipif")
    is_live = inspect.iscoroutinefunction(item.function) or item.get_closest_marker("asyncio")
    return not (is_drawn or needs_outside_data or is_live or "work_grows" in item.name)


def fails(item):
    return any(report.failed for report in runtestprotocol(item, log=False))


def killer_of(mutant):
    """The position of the first test that fails on the mutant, or None."""
    tests = tests_for(mutant)
    apply(mutant)
    signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it does not end"))
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    return next((collected.index(item) for item in tests if fails(item)), None)


class MutationRun:
    def __init__(self, count=200, seed=0):
        mutants = list(all_mutants())
        self.sample = random.Random(seed).sample(mutants, count)
        print(f"{count} of {len(mutants)} mutants")

    def pytest_runtestloop(self, session):
        collected.extend(session.items)
        warm_up = [item for item in collected if is_quick(item) or item.name.endswith("no-done]")]
        assert [item.name for item in warm_up if fails(item)] == []
        killers = []
        with multiprocessing.get_context("fork").Pool(PROCESSES, maxtasksperchild=1) as pool:
            for mutant, killer in zip(self.sample, pool.imap(killer_of, self.sample), strict=True):
                if killer is None:
                    print(f"survived: {mutant}", flush=True)
                else:
                    killers.append(collected[killer])
        print(f"killed {len(killers)} of {len(self.sample)}", flush=True)
        assert [item.name for item in set(killers) if fails(item)] == [], "these fail without a mutant too"
        return True


if __name__ == "__main__":
    files = {EVERY_FOLDERS_TESTS, "test_faults.py", *(name for names in QUICK_TESTS.values() for name in names)}
    options = ["-qs", "--tb=no", "--assert=plain", *(str(TESTS / name) for name in sorted(files))]
    sys.exit(pytest.main(options, plugins=[MutationRun(*map(int, sys.argv[1:]))]))
