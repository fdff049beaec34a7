"""The settings that pytest's --wireproof-* options give."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from wireproof.config import Settings, load_settings
from wireproof.errors import InputError
from wireproof.report.text import line
from wireproof.suite.plugin import REPEATED, SINGLE, option


def settings_from(config: pytest.Config, default_profile: str = "") -> Settings:
    given = {name.replace("-", "_"): option(config, name) for name in SINGLE}
    given |= {f"{name}s": tuple(option(config, name)) for name in REPEATED}
    path, target = given.pop("config"), given.pop("target")
    return load_settings(given, path and config.invocation_params.dir / path, target, {"profile": default_profile})


@contextmanager
def as_usage_error() -> Iterator[None]:
    """Report wrong input as pytest does, with our options under their pytest names."""
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(line(f"wireproof: {error}".replace("give --", "give --wireproof-"))) from None
