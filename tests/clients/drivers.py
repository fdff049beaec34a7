"""The real clients, each behind one interface: give it a task, and get what it made of the answer.

Each has a HOME and an empty folder of its own, and no telemetry. The agents have no tool that runs a command.
"""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import tomli_w

from wireproof.serving import listen, url_of

HERE = Path(__file__).parent
LONGEST_LINE = 1 << 24
PYTHON_SDKS = ("openai-python", "anthropic-python", "langchain", "pydantic-ai", "openai-agents")
NODE_SDKS = ("openai-node", "vercel-ai")
AGENTS = ("codex", "opencode")
QUIET = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "OPENCODE_PURE": "1",
    **{f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")},
}
CODEX_FEATURES_OFF = """
    shell_tool unified_exec code_mode_host computer_use browser_use multi_agent hooks shell_snapshot sleep_tool
    plugins remote_plugin plugin_sharing apps tool_suggest daemon_auto_start daemon_updates in_app_updates
    api_key_model_discovery api_key_cyber_access_programs model_catalog_lookup skill_mcp_dependency_install
    workspace_dependencies system_proxy_fallback unbounded_connection_retries
""".split()  # noqa: SIM905


@dataclass(frozen=True)
class Target:
    url: str  # on loopback, without /v1
    key: str
    model: str


class Sandbox:
    def __init__(self, installed, folder, target):
        self.installed, self.target = installed, target
        self.home, self.work = Path(folder, "home"), Path(folder, "work")
        self.home.mkdir()
        self.work.mkdir()
        self.environment = QUIET | {"HOME": str(self.home), "PATH": f"{installed}/node/bin:/usr/bin:/bin"}

    def version_of(self, package):
        return json.loads((self.installed / "node_modules" / package / "package.json").read_bytes())["version"]

    @asynccontextmanager
    async def running(self, *command, **environment):
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=self.work,
            env=self.environment | environment,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            limit=LONGEST_LINE,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


class Sdk:
    """One long-lived process."""

    def __init__(self, process, version, target):
        self._process, self.version, self._target = process, version, target

    async def run(self, task, timeout):
        order = asdict(self._target) | asdict(task) | {"timeout": timeout}
        order["model"] = task.model or self._target.model
        self._process.stdin.write(json.dumps(order).encode() + b"\n")
        return json.loads(await self._process.stdout.readline())


class Codex:
    """One `codex exec` for each task."""

    def __init__(self, sandbox):
        self._sandbox = sandbox
        self._program = next(sandbox.installed.glob("node_modules/@openai/codex-*/vendor/*/bin/codex"))
        self.version = sandbox.version_of("@openai/codex")
        url = sandbox.target.url
        provider = {"name": "gateway", "base_url": f"{url}/v1", "env_key": "GATEWAY_KEY", "wire_api": "responses"}
        config = {
            "model": sandbox.target.model,
            "model_provider": "gateway",
            "model_providers": {"gateway": provider | {"request_max_retries": 0, "stream_max_retries": 0}},
            "check_for_update_on_startup": False,
            "chatgpt_base_url": f"{url}/chatgpt/",
            "openai_base_url": f"{url}/v1",
            "cli_auth_credentials_store": "file",
            "sandbox_mode": "read-only",
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
            "otel": dict.fromkeys(["exporter", "trace_exporter", "metrics_exporter"], "none"),
            "features": dict.fromkeys(CODEX_FEATURES_OFF, False),
        }
        (sandbox.home / ".codex").mkdir()
        (sandbox.home / ".codex/config.toml").write_text(tomli_w.dumps(config))

    async def run(self, task, timeout):
        command = [self._program, "exec", "--json", "--ephemeral", "--skip-git-repo-check", task.prompt]
        async with self._sandbox.running(*command, GATEWAY_KEY=self._sandbox.target.key) as process:
            process.stdin.close()
            try:
                return await asyncio.wait_for(self._read_turn(process.stdout), timeout)
            except TimeoutError:
                return {"hung": True}

    async def _read_turn(self, lines):
        text = ""
        async for line in lines:
            event = json.loads(line)
            if event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
                text += event["item"]["text"]
            elif event["type"] == "turn.completed":
                return {"text": text, "usage": [event["usage"]["input_tokens"], event["usage"]["output_tokens"]]}
            elif event["type"] == "turn.failed":
                return {"error": "an error", "message": event["error"]["message"]}
        return {"error": "an error", "message": "it ended before its turn did"}


class Opencode:
    """One `opencode serve`, with a session for each task."""

    def __init__(self, sandbox, http):
        self._http, self.version = http, sandbox.version_of("opencode-ai")

    @staticmethod
    def configure(sandbox):
        target, folder = sandbox.target, sandbox.home / ".config/opencode"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{target.url}/v1", "apiKey": target.key},
            "models": {target.model: {}},
        }
        config = dict.fromkeys(["autoupdate", "snapshot", "lsp", "formatter"], False) | {
            "share": "disabled",
            "enabled_providers": ["gateway"],
            "provider": {"gateway": provider},
            "model": f"gateway/{target.model}",
            "permission": {"*": "deny", "todowrite": "allow"},
        }
        folder.mkdir(parents=True)
        (folder / "opencode.json").write_text(json.dumps(config))
        for name in ("node_modules", "package.json", "package-lock.json"):  # or it would download its plugin package
            (folder / name).symlink_to(sandbox.installed / name)

    async def run(self, task, timeout):
        session = "/session/" + (await self._http.post("/session", json={"title": "task"})).json()["id"]
        turn = asyncio.create_task(
            self._http.post(f"{session}/message", json={"parts": [{"type": "text", "text": task.prompt}]})
        )
        try:
            return await asyncio.wait_for(self._outcome(turn), timeout)
        except TimeoutError:
            return {"hung": True}
        finally:
            await self._http.post(f"{session}/abort")
            await turn
            await self._http.delete(session)

    async def _outcome(self, turn):
        """Its retries cannot be turned off, so the first one counts as the error."""
        while not (await asyncio.wait([turn], timeout=0.5))[0]:
            for status in (await self._http.get("/session/status")).json().values():
                if status["type"] == "retry":
                    return {"error": "an error", "message": status["message"]}
        answer = turn.result().json()
        info = answer.get("info", {"error": answer})
        if error := info.get("error"):
            return {"error": error["name"], "message": str(error.get("data"))[:300]}
        text = "".join(part["text"] for part in answer["parts"] if part["type"] == "text")
        return {
            "text": text,
            "finish": info.get("finish"),
            "usage": [info["tokens"]["input"], info["tokens"]["output"]],
        }


@asynccontextmanager
async def _opencode(sandbox):
    Opencode.configure(sandbox)
    with listen() as spare:
        url, port = url_of(spare), str(spare.getsockname()[1])
    program = min(sandbox.installed.glob("node_modules/opencode-*/bin/opencode"), key=lambda path: len(str(path)))
    async with (
        sandbox.running(program, "serve", "--hostname", "127.0.0.1", "--port", port) as process,
        httpx.AsyncClient(base_url=url, trust_env=False, timeout=None) as http,
    ):
        async for line in process.stdout:
            if b"listening" in line:
                break
        yield Opencode(sandbox, http)


def _sdk_command(client, installed):
    if client in PYTHON_SDKS:
        return [installed / "python/bin/python", "-I", HERE / "python_driver.py", client]
    return [installed / "node/bin/node", shutil.copy(HERE / "node_driver.mjs", installed), client]


@asynccontextmanager
async def start(client, installed, target):
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sandbox = Sandbox(installed, folder, target)
        if client == "codex":
            yield Codex(sandbox)
        elif client == "opencode":
            async with _opencode(sandbox) as driver:
                yield driver
        else:
            async with sandbox.running(*_sdk_command(client, installed)) as process:
                yield Sdk(process, json.loads(await process.stdout.readline()), target)
