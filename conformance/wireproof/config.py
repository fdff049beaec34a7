"""Settings. Options win over the environment, and that over `wireproof.toml` or `[tool.wireproof]`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from wireproof.errors import InputError, unknown
from wireproof.toml_files import convert, read_toml
from wireproof.waivers import Waiver, read_waivers

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=1e7)]
FEATURES = ("tools", "images", "reasoning")
PROBES = ("long-input", "rate-limit")
_PATHS = ("spec", "ca_bundle", "out", "waivers_file")
_FROM_ENVIRONMENT = (
    *("base_url", "profile", "spec", "out", "timeout", "concurrency", "seed", "level", "ca_bundle"),
    *("max_requests", "max_output_tokens", "max_seconds", "fail_on_warnings"),
)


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


def load_settings(options: Mapping[str, Any], config: Path | None = None, target: str | None = None) -> Settings:
    """Merge the three sources. Options that were not given are None or empty."""
    path, stored = _read_config(config)
    targets = stored.pop("targets", {})
    if not (isinstance(targets, dict) and all(isinstance(table, dict) for table in targets.values())):
        raise InputError(f"{path}: `targets` must hold tables, such as [targets.staging]")
    for name, table in [("", stored), *targets.items()]:
        convert(table, Settings, f"{path} [targets.{name}]" if name else str(path))
    if target := target or os.environ.get("WIREPROOF_TARGET"):
        if target not in targets:
            raise InputError(f"{path}: {unknown('target', target, targets)}")
        stored = _overlay(stored, targets[target])
    stored |= {key: str(path.parent / stored[key]) for key in _PATHS if stored.get(key)}
    if (path.parent / stored.get("profile", "") / "profile.yaml").is_file() and "/" in stored.get("profile", ""):
        stored["profile"] = str(path.parent / stored["profile"])

    given = {key: value for key, value in options.items() if value is not None and value != () and value != {}}
    settings = convert(_overlay(_overlay(stored, _environment()), given), Settings, "options or environment")
    for what, names, known in [("feature", settings.features, FEATURES), ("probe", settings.probes, PROBES)]:
        for name in [name for name in names if name not in known][:1]:
            raise unknown(what, name, known)
    if not settings.profile:
        raise InputError("no profile: give --profile openai, square1 or subq")
    waivers = Path(settings.waivers_file or path.parent / "wireproof-waivers.toml")
    if settings.waivers_file or waivers.exists():
        return msgspec.structs.replace(settings, waivers=settings.waivers + read_waivers(waivers))
    return settings


def _environment() -> dict[str, Any]:
    values: dict[str, Any] = {key: os.environ.get(f"WIREPROOF_{key.upper()}", "").strip() for key in _FROM_ENVIRONMENT}
    values["models"] = os.environ.get("WIREPROOF_MODEL", "").replace(",", " ").split()
    return {key: value for key, value in values.items() if value}


def _overlay(base: dict[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    tables = {key: base[key] | over[key] for key in ("headers", "features") if key in base and key in over}
    return base | dict(over) | tables


def _read_config(path: Path | None) -> tuple[Path, dict[str, Any]]:
    candidates = [Path("wireproof.toml"), Path("pyproject.toml")]
    if not (path := path or next((candidate for candidate in candidates if candidate.exists()), None)):
        return candidates[0], {}
    data = read_toml(path)
    in_project = path.name == "pyproject.toml" or "tool" in data
    return path, dict(data.get("tool", {}).get("wireproof", {}) if in_project else data)
