"""Settings. Options win over the environment, and that over `wireproof.toml` or `[tool.wireproof]`."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import replace

from wireproof.errors import InputError, check_known, unknown
from wireproof.protocols import PROTOCOLS
from wireproof.toml_files import convert, read_toml
from wireproof.waivers import Waiver, read_waivers

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e7)]
Table = dict[str, Any]
FEATURES = ("tools", "images", "reasoning")
PROBES = ("long-input", "rate-limit")
ALL = "all"  # of the models, or of the protocols
DEMO_PROFILE = "square1"  # the strictest, for commands that need no profile from the user
_PATHS = ("spec", "ca_bundle", "out", "waivers_file")
_MERGED_TABLES = ("headers", "features", "facts")
_FROM_ENVIRONMENT = (
    *("base_url", "profile", "spec", "out", "timeout", "concurrency", "seed", "level", "ca_bundle"),
    *("max_requests", "max_output_tokens", "max_seconds", "fail_on_warnings"),
)
_LISTS_FROM_ENVIRONMENT = {"models": "WIREPROOF_MODEL", "protocols": "WIREPROOF_PROTOCOL"}


class ModelFacts(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """What the user says of a model. A fact that is None is learned; one that is set is never learned otherwise."""

    cap_field: str | None = None
    least_cap: Count | None = None
    efforts: tuple[str, ...] | None = None
    effort: str | None = None
    tools_effort: str | None = None
    always_reasons: bool | None = None
    refuses: tuple[str, ...] | None = None
    short_call_ids: bool | None = None
    signed_calls: bool | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """docs/configuration.md describes each field."""

    profile: str = ""
    spec: str = ""
    out: str = "reports/latest"
    base_url: str = ""
    key_env: str = "WIREPROOF_API_KEY"
    keyless: bool = False
    headers: dict[str, str] = {}
    ca_bundle: str = ""
    allow_insecure_http: bool = False
    protocols: tuple[str, ...] = ()
    clients: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    embedding_model: str = ""
    byok_model: str = ""
    file_id: str = ""
    features: dict[str, bool] = {}
    facts: dict[str, ModelFacts] = {}  # by a glob over model names
    probes: tuple[str, ...] = ()
    level: Literal["quick", "full"] = "full"
    cases: tuple[str, ...] = ()
    seed: int = 0
    timeout: Seconds = 60
    wait: Annotated[float, Meta(ge=0)] = 0
    concurrency: Count = 8
    max_requests: Count | None = None
    max_output_tokens: Count | None = None
    max_seconds: Seconds | None = None
    upstream_port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    upstream_host: str = "127.0.0.1"
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fail_on_warnings: bool = False
    waivers: tuple[Waiver, ...] = ()
    waivers_file: str = ""
    alluredir: str = ""

    def __repr__(self) -> str:
        return f"<Settings for {self.profile}>"  # the URL and the headers may hold secrets

    def facts_for(self, model: str) -> ModelFacts:
        """The facts of every table whose glob matches the model. A later table wins."""
        merged: Table = {}
        for glob, facts in self.facts.items():
            if fnmatchcase(model, glob):
                merged |= to_builtins(facts)
        return ModelFacts(**merged)


def load_settings(
    options: Mapping[str, Any], config: Path | None = None, target: str | None = None, defaults: Table | None = None
) -> Settings:
    """Merge the three sources, over a command's own defaults. Options that were not given are None or empty."""
    path, stored = _read_config(config)
    stored = _with_target(stored, path, target or os.environ.get("WIREPROOF_TARGET"))
    given = {key: value for key, value in options.items() if value not in (None, (), {})}
    merged = defaults or {}
    for source in (_with_paths_from(path.parent, stored), _environment(), given):
        merged = _overlay(merged, source)
    settings = convert(merged, Settings, "options or environment")
    check_names(settings)
    if not settings.profile:
        raise InputError("no profile: give --profile NAME; --help lists the built-in ones")
    waivers = Path(settings.waivers_file or path.parent / "wireproof-waivers.toml")
    if settings.waivers_file or waivers.exists():
        return replace(settings, waivers=settings.waivers + read_waivers(waivers))
    return settings


def check_names(settings: Settings) -> None:
    """Refuse a mistyped feature, probe or protocol."""
    check_known("feature", settings.features, FEATURES)
    check_known("probe", settings.probes, PROBES)
    check_known("protocol", settings.protocols, [*PROTOCOLS, ALL])


def _read_config(path: Path | None) -> tuple[Path, Table]:
    """The settings file, and our table in it. If there is no file, where one would be."""
    candidates = [Path("wireproof.toml"), Path("pyproject.toml")]
    path = path or next(filter(Path.exists, candidates), None)
    if not path:
        return candidates[0], {}
    data = read_toml(path)
    if path.name == "pyproject.toml" or "tool" in data:
        data = data.get("tool", {}).get("wireproof", {})
    return path, dict(data)


def _with_target(stored: Table, path: Path, target: str | None) -> Table:
    """Check the whole file, and lay the chosen target's table over the rest."""
    targets = stored.pop("targets", {})
    if not (isinstance(targets, dict) and all(isinstance(table, dict) for table in targets.values())):
        raise InputError(f"{path}: `targets` must hold tables, such as [targets.staging]")
    convert(stored, Settings, str(path))
    for name, table in targets.items():
        convert(table, Settings, f"{path} [targets.{name}]")
    if not target:
        return stored
    if target not in targets:
        raise InputError(f"{path}: {unknown('target', target, targets)}")
    return _overlay(stored, targets[target])


def _with_paths_from(folder: Path, stored: Table) -> Table:
    """Paths in a settings file are relative to its folder."""
    paths = {key: str(folder / stored[key]) for key in _PATHS if stored.get(key)}
    profile = stored.get("profile", "")
    if "/" in profile and (folder / profile / "profile.yaml").is_file():
        paths["profile"] = str(folder / profile)
    return stored | paths


def _environment() -> Table:
    values: Table = {key: os.environ.get(f"WIREPROOF_{key.upper()}", "").strip() for key in _FROM_ENVIRONMENT}
    for key, variable in _LISTS_FROM_ENVIRONMENT.items():
        values[key] = os.environ.get(variable, "").replace(",", " ").split()
    return {key: value for key, value in values.items() if value}


def _overlay(base: Table, over: Mapping[str, Any]) -> Table:
    tables = {key: base[key] | over[key] for key in _MERGED_TABLES if key in base and key in over}
    return base | dict(over) | tables
