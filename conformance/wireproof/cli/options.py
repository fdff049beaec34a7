"""Options that several commands share. Each is named after its field in the settings."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wireproof.errors import InputError

if TYPE_CHECKING:
    from wireproof.config import Settings

Decorator = Callable[[Any], Any]
FOLDER = click.Path(path_type=Path)


def _all(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _flag(name: str, text: str) -> Decorator:
    return click.option(name, is_flag=True, default=None, help=text)


class _NamesOption(click.Option):
    """An option whose help and completions list some names. They are loaded on demand, to keep start-up quick."""

    def __init__(self, *declarations: Any, names: Callable[[], list[str]], **attributes: Any) -> None:
        super().__init__(*declarations, shell_complete=self._complete, **attributes)
        self._names = names

    def _complete(self, _context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
        return [name for name in self._names() if name.startswith(typed)]

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        record = super().get_help_record(ctx)
        return record and (record[0], f"{', '.join(self._names())}{record[1]}")


def _profile_names() -> list[str]:
    from wireproof.contract.folders import BUILT_IN

    return list(BUILT_IN)


def _protocol_names() -> list[str]:
    from wireproof.config import ALL
    from wireproof.protocols import PROTOCOLS

    return [*PROTOCOLS, ALL]


def profile(default: str | None = None) -> Decorator:
    return click.option(
        "--profile",
        cls=_NamesOption,
        names=_profile_names,
        default=default,
        show_default=True,
        metavar="NAME",
        help=", or the folder of a vendor's profile.",
    )


spec = click.option("--spec", type=click.Path(), help="An OpenAPI document to use in place of the profile's own.")
out = click.option("--out", type=click.Path(), help="Folder for evidence and reports.  [default: reports/latest]")
alluredir = click.option("--alluredir", type=click.Path(), help="Also write Allure results here.")
protocol = click.option(
    "--protocol",
    "protocols",
    multiple=True,
    metavar="NAME",
    cls=_NamesOption,
    names=_protocol_names,
    help="; repeat for several.  [default: the profile's own]",
)
client = click.option(
    "--client",
    "clients",
    multiple=True,
    metavar="ID",
    help="Fail unless this client works; repeat for several. A live run also sends requests like its own.",
)
listening = _all(
    click.option("--port", type=click.IntRange(0, 65535), required=True, help="Port to listen on; 0 picks one."),
    click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on."),
)
judged = _all(
    profile(),
    spec,
    out,
    alluredir,
    click.option("--config", type=FOLDER, help="Settings file.  [default: wireproof.toml, or pyproject.toml]"),
    click.option("--target", metavar="NAME", help="A named target in the settings file."),
    client,
    click.option("--select", multiple=True, metavar="RULE", help="Judge only these rules; * matches anything."),
    click.option("--ignore", multiple=True, metavar="RULE", help="Leave these rules out."),
    click.option("--waivers", "waivers_file", type=click.Path(), help="[default: wireproof-waivers.toml]"),
    _flag("--fail-on-warnings", "Exit 1 when a should rule is broken too."),
)
connected = _all(
    click.option("--base-url", metavar="URL", help="The gateway, with or without /v1."),
    click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        help="A secret extra header; VALUE may be env:VARIABLE.",
    ),
    click.option("--ca-bundle", type=click.Path(), help="Certificates to trust."),
    _flag("--allow-insecure-http", "Send secrets over plain HTTP beyond loopback."),
)
sending = _all(
    connected,
    click.option(
        "--model",
        "models",
        multiple=True,
        metavar="ID",
        help="Repeat for several, or `all`.  [default: the first listed model that converses]",
    ),
    protocol,
    click.option("--key-env", metavar="VARIABLE", help="Where the key is.  [default: WIREPROOF_API_KEY]"),
    _flag("--keyless", "The gateway is meant to need no key."),
    click.option("--feature", multiple=True, metavar="NAME", help="The model has tools, images or reasoning."),
    click.option("--no-feature", multiple=True, metavar="NAME", help="The model lacks it."),
    click.option("--timeout", type=float, metavar="SECONDS", help="For one whole exchange.  [default: 60]"),
    click.option("--wait", type=float, metavar="SECONDS", help="Wait this long for the gateway to start."),
    click.option("--concurrency", type=int, help="Requests in flight.  [default: 8]"),
    click.option("--max-requests", type=int, help="Budget, retries included."),
    click.option("--max-output-tokens", type=int, help="Budget, reserved before sending."),
    click.option("--max-seconds", type=float, help="Budget for the whole run."),
    click.option("--seed", type=int, help="Draw other requests.  [default: 0]"),
)


def settings_from(options: dict[str, Any], defaults: dict[str, Any] | None = None) -> "Settings":
    """The settings for a command's options. `defaults` are those of the command, which every source overrides."""
    from wireproof.config import load_settings

    options = dict(options)
    options["headers"] = dict(map(_parse_header, options.pop("headers", ())))
    present = dict.fromkeys(options.pop("feature", ()), True)
    absent = dict.fromkeys(options.pop("no_feature", ()), False)
    options["features"] = present | absent
    config, target = options.pop("config", None), options.pop("target", None)
    return load_settings(options, config, target, defaults)


def _parse_header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise InputError("--header takes 'NAME: VALUE'")
    return name, value.strip()
