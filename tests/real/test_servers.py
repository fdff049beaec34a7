"""Real servers on loopback (`tox -e real`), and docs/compatibility.md.

The LiteLLM and nginx settings are those in docs/upstream.md.
"""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import compatibility
import httpx
import pytest

from conftest import KEY, ROOT
from wireproof.config import Settings
from wireproof.engine import live
from wireproof.engine.output import Output

pytestmark = pytest.mark.real
HERE, SERVERS = Path(__file__).parent, Path(os.environ.get("WIREPROOF_REAL", "."))
RUNS = 5  # of Chat on each model server, which must agree
TIMEOUT = 240  # seconds; a model on one core answers eight requests at once slowly
ALL = ("all",)


@pytest.fixture(scope="module")
def table():
    """Keeps each server's latest result beside the servers, so that they can be run one at a time."""
    results = compatibility.Results(SERVERS / "results")
    yield results
    results.write_page(ROOT / "docs/compatibility.md")


def installed_version(pattern):
    """The version in the name of the one file under the servers' folder that matches."""
    [path] = SERVERS.glob(pattern)
    return path.name.removesuffix(".dist-info").split("-")[1]


def five_runs(port):
    """One run on every protocol, and the rest on Chat."""
    return [run(port, protocols=ALL), *(run(port) for _ in range(RUNS - 1))]


@contextmanager
def started(*command, **env):
    with Path("server.log").open("w") as log:
        process = subprocess.Popen(list(map(str, command)), env=os.environ | env, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            process.wait(30)


def run(port, key=KEY, **settings):
    settings = Settings(
        profile="openai", base_url=f"http://127.0.0.1:{port}", wait=90, timeout=TIMEOUT, out="out", **settings
    )
    output = Output("run", settings)
    return live.to_the_end(output, live.run(output, key))


def broken(report, status, protocol="chat"):
    return {rule.id for rule in report.with_status(status) if rule.protocol == protocol}


def documented(language, port, upstream):
    text = re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/upstream.md").read_text(), re.DOTALL)[1]
    return text.replace(":9000", f":{upstream}").replace(":8080", f":{port}")


def test_llama_server(spare_port, table):
    options = "--alias smol --host 127.0.0.1 -t 1 -c 8192 -np 4 --jinja --offline --no-ui --cache-ram 0"
    model = ["-m", SERVERS / "smol.gguf", "--chat-template-file", HERE / "tools.jinja"]
    with started(
        SERVERS / "llama/bin/llama-server", *model, *options.split(), "--port", port := spare_port(), "--api-key", KEY
    ):
        reports = five_runs(port)
    version = installed_version("llama/conda-meta/llama.cpp-*")
    table.add(f"llama-server b{version}", "with a key", reports[0])
    by_chance = {"chunks.role-present"}  # the role is left out if the model's first token is only part of a character
    for report in reports:
        assert broken(report, "fail") - by_chance == {"errors.envelope", "errors.no-5xx-on-bad-input", "tools.choice"}
        assert broken(report, "warn") >= {"refuses.unknown-model", "chunks.steady", "auth.catalog-needs-key"}
    assert broken(reports[0], "fail", "responses") >= {"errors.no-5xx-on-bad-input", "accepts.valid-requests"}
    assert broken(reports[0], "fail", "messages") >= {"errors.envelope", "tools.choice"}


def test_ollama(spare_port, table):
    env = {
        "OLLAMA_HOST": f"127.0.0.1:{(port := spare_port())}",
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_MODELS": str(Path.cwd()),
    }
    Path("Modelfile").write_text(f"FROM {SERVERS / 'smol.gguf'}\n{(HERE / 'Modelfile').read_text()}")
    with started(ollama := SERVERS / "ollama/bin/ollama", "serve", **env):
        httpx.Client(transport=httpx.HTTPTransport(retries=6)).get(f"http://127.0.0.1:{port}")
        subprocess.run([ollama, "create", "smol"], env=os.environ | env, check=True, capture_output=True)
        reports = five_runs(port)
    version = installed_version("ollama/conda-meta/ollama-*")
    table.add(f"Ollama {version}", "as installed", reports[0])
    for report in reports:
        assert broken(report, "fail") == {"auth.key-required", "tools.choice"}
        assert broken(report, "warn") >= {"chunks.role", "refuses.malformed"}
    assert broken(reports[0], "fail", "responses") >= {"auth.key-required", "tools.choice"}
    assert broken(reports[0], "fail", "messages") >= {"auth.key-required", "tools.choice"}


def test_litellm(spare_port, table):
    port, upstream = spare_port(), spare_port()
    Path("litellm.yaml").write_text(documented("yaml", port, upstream))
    offline = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"]
    env = {f"LITELLM_LOCAL_{name}": "True" for name in offline} | {
        "LITELLM_TELEMETRY_DISABLED": "true",
        "WIREPROOF_API_KEY": KEY,
    }
    with started(
        SERVERS / "litellm/bin/litellm", "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", port, **env
    ):
        models = ("via-chat", "via-responses", "via-messages")
        report = run(port, upstream_port=upstream, models=models, protocols=ALL)
    version = installed_version("litellm/lib/*/site-packages/litellm-*.dist-info")
    table.add(f"LiteLLM {version}", "an upstream of each protocol", report)
    assert broken(report, "fail") >= {"errors.no-5xx-on-bad-input", "auth.key-required"}
    assert "errors.envelope" not in broken(report, "fail")  # the plain-text 500 is reported once, as a crash
    assert "errors.envelope" in broken(report, "fail", "messages")
    pairs = {(each.client, each.upstream): each.subjects for each in report.translations}
    assert len(pairs) == 9
    assert {subjects["system prompt"] for subjects in pairs.values()} == {"kept"}
    assert pairs["chat", "chat"]["failure: an early end"] == "lost"
    assert pairs["chat", "responses"]["stops"] == "lost"
    assert pairs["messages", "chat"]["stops"] == "lost"
    assert pairs["messages", "responses"]["failure: a failed response"] == "lost"
    assert pairs["messages", "messages"]["effort"] == "lost"


def test_portkey(spare_port, table):
    port, upstream = spare_port(), spare_port()
    package = SERVERS / "portkey/node_modules/@portkey-ai/gateway"
    server = package / "build/start-server.js"
    headers = {"x-portkey-provider": "openai", "x-portkey-custom-host": f"http://127.0.0.1:{upstream}/v1"}
    with started("node", "-r", HERE / "loopback.cjs", server, f"--port={port}", "--headless"):
        report = run(port, "", upstream_port=upstream, models=("scripted",), headers=headers, protocols=ALL)
    version = json.loads((package / "package.json").read_text())["version"]
    table.add(f"Portkey {version}", "as the provider `openai`", report)
    assert broken(report, "fail") >= {"relay.failure-visible", "relay.disconnect-passed-on", "errors.envelope"}


@pytest.mark.parametrize("careless", [False, True])
def test_nginx(careless, spare_port, table):
    port, upstream = spare_port(), spare_port()
    settings = documented("nginx", port, upstream)
    if careless:
        settings = re.sub(r".*(proxy_intercept_errors|error_page).*", "", settings)
        settings = settings.replace("proxy_buffering off;", "gzip on; gzip_types text/event-stream;")
    Path("nginx.conf").write_text(settings)
    with started("nginx", "-p", Path.cwd(), "-c", "nginx.conf", "-e", "stderr"):
        report = run(port, "", upstream_port=upstream, models=("scripted",), protocols=ALL)
    if not careless:
        version = subprocess.run(["nginx", "-v"], capture_output=True, text=True).stderr.split("/")[1].split()[0]
        table.add(f"nginx {version}", "as a plain proxy", report)
    assert ("relay.frames-as-they-come" in broken(report, "warn")) == careless
    assert ("errors.envelope" in broken(report, "fail")) == careless
    assert "errors.no-5xx-on-bad-input" not in broken(report, "fail")
