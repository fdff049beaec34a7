"""Running a profile's plugins. What a plugin declares is filed under its module's name, apart from all else."""

import itertools
import sys
import traceback
from collections.abc import Callable
from functools import cache, partial
from types import ModuleType

from wireproof.contract import Contract
from wireproof.contract.definition import PluginCode
from wireproof.errors import InputError

BUILT_IN_MODULES = "wireproof"
_numbers = itertools.count(1)


def origin_of(function: Callable[..., object]) -> str:
    """The module that declares a rule or a scenario. All of wireproof's own count as one."""
    module = (function.func if isinstance(function, partial) else function).__module__
    return BUILT_IN_MODULES if module.startswith(f"{BUILT_IN_MODULES}.") else module


def plugins_by_origin(contract: Contract) -> dict[str, PluginCode]:
    """A contract's plugins by the names of their modules. Those that have not run yet are run now."""
    return {_run(code): code for code in contract.plugin_code}


@cache
def _run(code: PluginCode) -> str:
    """Run the bytes that were hashed, once in a process. Returns the new module's name."""
    module = ModuleType(f"wireproof_plugin_{next(_numbers)}")
    module.__file__ = code.path
    sys.modules[module.__name__] = module
    try:
        exec(compile(code.source, code.path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise InputError(_describe_failure(code, error)) from None
    return module.__name__


def _describe_failure(code: PluginCode, error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename == code.path:
        return f"{code.path}: line {error.lineno}: {error.msg}"
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == code.path]
    place = f"{code.path}: line {lines[-1]}" if lines else code.path
    if isinstance(error, InputError):
        return f"{place}: {error}"
    return f"{place}: {type(error).__name__}: {error}"
