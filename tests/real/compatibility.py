"""docs/compatibility.md, written from the runs against real servers."""

import msgspec

from wireproof import __version__
from wireproof.protocols import PROTOCOLS
from wireproof.report.result import Report

INTRODUCTION = """# Real servers

`./run test -e real` starts each of these servers on loopback, runs wireproof {version} against it with
`--profile openai --protocol all`, and writes this page. It was written on {date}.

The model servers run SmolLM2-135M-Instruct, and the gateways relay to the [scripted upstream](upstream.md). So a result
holds for these versions and settings, and a larger model may show more. `wireproof explain RULE` describes any rule.
"""


SERVERS = ("llama-server", "Ollama", "LiteLLM", "Portkey", "nginx")


class Result(msgspec.Struct):
    server: str  # with its version
    setting: str
    report: Report


class Results:
    def __init__(self, folder):
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def add(self, server, setting, report):
        (self._folder / f"{server.split()[0]}.json").write_bytes(msgspec.json.encode(Result(server, setting, report)))

    def write_page(self, path):
        """Write the page, once every server has a result."""
        files = [self._folder / f"{server}.json" for server in SERVERS]
        if all(file.exists() for file in files):
            path.write_text(page([msgspec.json.decode(file.read_bytes(), type=Result) for file in files]), "utf-8")


def _table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + "\n"


def _rules(report, protocol, status):
    return [rule.id for rule in report.with_status(status) if rule.protocol == protocol]


def _verdict(report, protocol):
    verdicts = {each.protocol: each.verdict for each in report.protocols}
    if protocol not in verdicts:
        return "not served"
    failed, warned = (len(_rules(report, protocol, status)) for status in ("fail", "warn"))
    return f"{verdicts[protocol]}: {failed} failed, {warned} warned"


def _by_protocol(results):
    rows = [
        [result.server, result.setting, *(_verdict(result.report, protocol) for protocol in PROTOCOLS)]
        for result in results
    ]
    return _table(["Server", "Set up", *(protocol.title for protocol in PROTOCOLS.values())], rows)


def _by_client(results):
    rows = []
    for same_client in zip(*(result.report.clients for result in results), strict=True):
        client = same_client[0]
        version = client.version or "from its documentation"
        outcomes = [each.outcome.replace("_", " ") for each in same_client]
        rows.append([f"{client.id} ({version})", client.protocol, *outcomes])
    return _table(["Client", "Protocol", *(result.server for result in results)], rows)


def _broken_musts(results):
    rows = [
        [result.server, protocol, ", ".join(f"`{rule}`" for rule in failed)]
        for result in results
        for protocol in PROTOCOLS
        if (failed := _rules(result.report, protocol, "fail"))
    ]
    return _table(["Server", "Protocol", "Rules"], rows)


def page(results):
    return "\n".join(
        [
            INTRODUCTION.format(version=__version__, date=results[0].report.run.date[:10]),
            "## By protocol\n",
            _by_protocol(results),
            "## By client\n",
            "Each cell is the run's [forecast](clients.md) for that client. The client itself is not run.\n",
            _by_client(results),
            "## Broken must rules\n",
            _broken_musts(results),
        ]
    )
