import base64
import gzip
import json
import os
import textwrap
from pathlib import Path

import brotli
import pytest
import yaml
import zstandard
from msgspec.structs import replace

import samples
from conftest import FIXTURES, SHARED, demo, failing, failing_in, needs_shared, read_report, wireproof
from wireproof.config import Settings
from wireproof.engine.output import Output
from wireproof.engine.replay import replay
from wireproof.recordings import sources

BODY = samples.completion(usage=samples.USAGE | {"total_tokens": 6})
TEXT, ASK = samples.text_of(BODY), json.dumps(samples.ASK)
PACKED = gzip.compress(TEXT.encode())
HEADERS = {"Content-Type": ["application/json"]}
REQUEST = {"method": "POST", "uri": samples.URL, "body": ASK, "headers": HEADERS}
STATUS = {"status": {"code": 200, "message": "OK"}, "headers": HEADERS}
CURL = f"HTTP/2 200 \r\ncontent-type: application/json\r\n\r\n{TEXT}"


def b64(data):
    return base64.b64encode(data).decode()


def cassette(response, key="interactions", request=REQUEST):
    return yaml.safe_dump({key: [{"request": request, "response": response}]})


def har(content, encoding=""):
    headers = [{"name": "Content-Type", "value": "application/json"}, {"name": "Content-Encoding", "value": encoding}]
    request = {"method": "POST", "url": samples.URL, "headers": [], "postData": {"text": ASK}}
    return json.dumps(
        {
            "log": {
                "entries": [{"request": request, "response": {"status": 200, "headers": headers, "content": content}}]
            }
        }
    )


def nock(response, *headers):
    entry = {
        "scope": "https://gateway.example:443",
        "method": "POST",
        "path": "/v1/chat/completions",
        "body": samples.ASK,
    }
    return json.dumps(
        [entry | {"status": 200, "response": response, "rawHeaders": ["Content-Type", "application/json", *headers]}]
    )


FORMATS = {
    "minimal line": samples.jsonl(samples.line(BODY)),
    "line with parsed bodies": samples.jsonl(
        {"request": {"url": samples.URL, "body": samples.ASK}, "response": {"status": "200", "body": BODY}}
    ),
    "lines as an array": json.dumps([samples.line(BODY)], indent=2),
    "HAR": har({"text": TEXT}),
    "HAR decoded, header kept": har({"text": TEXT}, "br"),
    "HAR base64 brotli": har({"text": b64(brotli.compress(TEXT.encode())), "encoding": "base64"}, "br"),
    "HAR base64 zstd": har({"text": b64(zstandard.compress(TEXT.encode())), "encoding": "base64"}, "zstd"),
    "Polly chunks": har({"text": json.dumps([b64(PACKED[:10]), b64(PACKED[10:])]), "encoding": "base64"}, "gzip"),
    "VCR.py": cassette(STATUS | {"body": {"string": TEXT}}),
    "VCR.py as JSON": json.dumps(
        {"interactions": [{"request": REQUEST, "response": STATUS | {"body": {"string": TEXT}}}]}
    ),
    "VCR.py gzipped": cassette(STATUS | {"body": {"string": PACKED}}),
    "VCR.py httpx": cassette({"status_code": 200, "headers": HEADERS, "content": TEXT}),
    "VCR.py with Python tags": cassette(STATUS | {"body": {"string": TEXT}}).replace(
        "string: ", "string: !!python/unicode "
    ),
    "pydantic-ai": cassette(STATUS | {"parsed_body": BODY}),
    "LangChain": yaml.safe_dump({"requests": [REQUEST], "responses": [STATUS | {"body": {"string": TEXT}}]}),
    "Ruby VCR": cassette(STATUS | {"body": {"string": TEXT.encode()}}, "http_interactions").replace(
        "!!binary", "!binary"
    ),
    "Ruby VCR base64": cassette(STATUS | {"body": {"base64_string": b64(TEXT.encode())}}, "http_interactions"),
    "go-vcr": cassette(
        {"code": 200, "status": "200 OK", "body": TEXT}, request={"method": "POST", "url": samples.URL, "body": ASK}
    ),
    "nock": nock(BODY),
    "nock gzipped": nock([PACKED[:9].hex(), PACKED[9:].hex()], "Content-Encoding", "gzip"),
    "curl": CURL,
    "curl after a greeting": f"HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n{CURL}",
    "HTTPie -v": f"POST /v1/chat/completions HTTP/1.1\r\nHost: gateway.example\r\n\r\n{ASK}\n\n\n{CURL}\n\n",
    "lines without requests, as an array": json.dumps([{"response": samples.line(BODY)["response"]}], indent=2),
    "curl with -w": f"{CURL}\n200\n",
    "line from a log with our names": samples.jsonl(samples.line(BODY) | {"upstream": "10.0.0.1", "format": "json"}),
    "HAR with a huge number": har({"text": TEXT, "size": 1 << 70}),
    "bare body": json.dumps(BODY, indent=2),
    "raw SSE": ": ping\n\n"
    + samples.sse(samples.chunk({"role": "assistant", "content": "Hé 🌊"}, "stop") | {"usage": BODY["usage"]}),
}
SAVED = {
    "as it is": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "with a BOM and CRLF": lambda text: text.replace("\r\n", "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "as UTF-16": lambda text: text.encode("utf-16"),
}


def judged(*paths, profile="openai", jobs=1):
    return replay(map(str, paths), Output("replay", Settings(profile=profile, out="out")), jobs)


def written(name, data):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_however_saved_gives_the_same_finding(name):
    for number, save in enumerate(SAVED.values()):
        report = judged(written(f"recording{number}", save(FORMATS[name])))
        assert failing(report) == {"usage.total-is-sum"}
        assert report.exchanges == 1
        assert report.unreadable == []
        assert report.client_faults == 0
        assert report.with_status("fail")[0].findings[0].source.startswith(f"recording{number}")


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_found_in_a_folder_under_any_name(name):
    for number, save in enumerate(SAVED.values()):
        written(f"folder/{number}.txt", save(FORMATS[name]))
    report = judged("folder")
    assert report.exchanges == len(SAVED)
    assert report.passed_over_by_file == []


@pytest.mark.parametrize(("name", "rules"), yaml.safe_load((FIXTURES / "expected.yaml").read_text()).items())
def test_our_fixtures(name, rules):
    report = judged(FIXTURES / name, profile=name.split("/")[0])
    assert failing(report) == set(rules)
    assert report.gate.exit_code == int("failing" in name)


@needs_shared
def test_outside_recordings_load_and_get_their_verdicts():
    entries = [json.loads(text) for text in (SHARED / "recordings/manifest.jsonl").read_text().splitlines()]
    assert judged(SHARED / "recordings", SHARED / "captures").unreadable == []
    for verdict in ("conformant", "nonconformant"):
        files = [SHARED / "recordings" / entry["file"] for entry in entries if entry["expect"] == verdict]
        for group in [files] if verdict == "conformant" else [[file] for file in files]:
            assert judged(*group).verdict == verdict, group[0]


@pytest.mark.parametrize(
    "faults", [(), ("no-done",), ("estimated-usage", "use-falls"), ("500-on-bad-json",), ("always-maintenance",)]
)
async def test_replay_agrees_with_the_live_run(faults):
    ran = await demo(*faults, out="live", timeout=0.5 if "always-maintenance" in faults else 60)
    again = judged("live", profile="square1")
    assert again.verdict == ran.verdict
    assert [(rule.id, rule.outcome, rule.passed, rule.failed) for rule in again.rules] == [
        (rule.id, rule.outcome, rule.passed, rule.failed) for rule in ran.rules
    ]


def test_standard_input():
    done = wireproof("replay", "-", "--profile", "openai", "--out", "out", stdin=gzip.compress(CURL.encode()))
    assert done.returncode == 1
    assert failing_in() == {"usage.total-is-sum"}


def test_foreign_traffic_is_counted_and_never_green():
    foreign = samples.line({"ok": True}, url="https://telemetry.example/v1/traces")
    report = judged(written("log.jsonl", samples.jsonl(foreign)))
    assert report.gate.exit_code == 3
    assert report.exchanges == 0
    assert report.passed_over == 1


def test_a_rule_that_needs_what_the_format_lacks_is_not_applicable():
    report = judged(written("body.json", json.dumps(samples.completion())), profile="square1")
    outcomes = {rule.id: rule.outcome for rule in report.rules}
    assert report.verdict == "conformant"
    assert outcomes["request-id.present"] == "not_applicable"
    assert outcomes["limits.cap"] == "not_applicable"


def test_a_bad_request_is_the_clients_fault():
    refusal = samples.line({"error": {"message": "m", "type": "t"}}, 400, ask={"model": "m"})
    report = judged(written("log.jsonl", samples.jsonl(refusal)))
    assert report.verdict == "conformant"
    assert report.client_faults == 1
    assert report.client_examples[0].at == "request /messages"


def test_a_folder_may_hold_other_files():
    for name, text in {
        "README.md": "# Hi",
        "ci.yaml": "on: [",
        "package.json": "{}",
        "ask.http": "GET /v1/models HTTP/1.1\nHost: gateway.example\n\n",
        "rows.jsonl": '{"a": 1}\n',
        "access.log": '{"level": "info", "request": {"uri": "/"}, "response": {"status": 200}}\n',
        "ok.txt": CURL,
    }.items():
        written(f"folder/{name}", text)
    report = judged("folder")
    assert report.exchanges == 1
    assert report.unreadable == []


def test_a_folders_recordings_are_found_under_any_name_and_behind_links():
    names = {"gateway.jsonl.1": "minimal line", "gateway.log": "minimal line", "test_chat": "VCR.py", "trace": "HAR"}
    for name, form in (names | {os.fsdecode(b"caf\xe9.yaml"): "VCR.py", "contract.json": "nock"}).items():
        written(f"elsewhere/{name}", FORMATS[form])
    written("outside.jsonl", SOUND)
    Path("folder").mkdir()
    for link, target in {"linked": "../elsewhere", "circle": ".", "up": "..", "gone.jsonl": "nowhere"}.items():
        Path("folder", link).symlink_to(target)
    report = judged("folder")
    assert report.exchanges == 6
    assert report.unreadable == ["folder/gone.jsonl: No such file or directory"]


@pytest.mark.parametrize(
    ("url", "body"),
    [("https://generativelanguage.googleapis.com/v1/models", {"models": []}), ("https://app.example/models", "<html>")],
)
def test_another_services_models_are_passed_over(url, body):
    line = {"request": {"method": "GET", "url": url}, "response": {"status": 200, "body": body}}
    assert judged(written("log.jsonl", samples.jsonl(line))).passed_over == 1


def test_embeddings_are_ours_without_v1_too():
    line = samples.line(
        {"detail": "No."}, 422, ask={"model": "m", "input": "a"}, url="https://gateway.example/embeddings"
    )
    assert failing(judged(written("log.jsonl", samples.jsonl(line)))) >= {"errors.envelope"}


def test_streams_that_all_broke_off_are_neither_faults_nor_green():
    partial = samples.stream("a").partition("data: [DONE]")[0]
    aborted = har({"text": partial}).replace('"status"', '"_error": "net::ERR_ABORTED", "status"')
    aborted = aborted.replace("application/json", "text/event-stream").replace(json.dumps(ASK), "null")
    cut = samples.jsonl(samples.line(partial) | {"ending": "cut"})
    report = judged(written("a.har", aborted), written("b.jsonl", cut))
    assert report.exchanges == 2
    assert failing(report) == set()
    assert report.incomplete == ["no response arrived whole"]


SOUND = samples.jsonl(samples.line(samples.completion()))
LAUGHS = "a0: &a0 [xxxxxxxxxx]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("bad.jsonl", SOUND + SOUND[:50] + "\n" + SOUND, "bad.jsonl:2: "),
        ("bad.jsonl", '{"request": {"url": "/"}}\n', "bad.jsonl:1: Object missing required field `response`"),
        ("bad.har", har({"text": TEXT})[:-30], "bad.har: entry 1: invalid JSON"),
        ("bad.yaml", "interactions:\n- request: {}\n  response: {}\n", "bad.yaml#1: the entry has no 'url'"),
        ("bad.yaml", "interactions:\n- [\n", "bad.yaml: line 3"),
        ("bad.yaml", "interactions: !!python/object/apply:os.mkdir [made]", "bad.yaml#1"),
        ("bad.yaml", LAUGHS, "aliases expand past the limit"),
        ("bad.yaml", "a: &a [*a]", "aliases expand past the limit"),
        ("bad.yaml", "a: " + "[" * 100_000, "nest"),
        ("bad.json", "[" * 100_000, "nested too deeply"),
        ("bad.gz", gzip.compress(SOUND.encode() * 9)[:-12], "bad.gz: Compressed file ended"),
        ("bad.jsonl.gz", gzip.compress(b"\n" * (1 << 20)) * 200, "expands past the limit"),
        (
            "bad.yaml",
            cassette(STATUS | {"body": {"string": gzip.compress(bytes(65 << 20))}}),
            "a body expands past the limit",
        ),
        ("bad.txt", f"* Connected\n< {CURL}", "save the output of `curl -si` alone"),
        ("bad.txt", "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n", "without `--raw`"),
        ("bad.jsonl", samples.jsonl(samples.line(BODY) | {"format": 2}), "`$.format`"),
        (
            "bad.txt",
            f"HTTP/1.1 200 OK\n\ndata: {json.dumps(BODY, indent=4, sort_keys=True, ensure_ascii=False)}\n\n",
            "HTTPie",
        ),
        ("bad.json", json.dumps([BODY]), "an array of bare bodies"),
        ("bad.txt", "", "the file is empty"),
        ("bad.png", b"\x89PNG\r\n\x1a\n\0\0", "bad.png: "),
    ],
    ids=lambda value: value if len(value) < 45 and isinstance(value, str) else "",
)
def test_damage_is_named_and_the_rest_is_judged(name, data, message):
    report = judged(written(name, data), written("sound.jsonl", SOUND))
    assert report.gate.exit_code == 2
    assert report.verdict == "incomplete"
    assert report.exchanges > 0
    assert message in "\n".join(report.unreadable)
    assert not Path("made").exists()


def test_what_comes_before_a_cut_is_still_judged():
    entry = FORMATS["VCR.py"].removeprefix("interactions:\n")
    for data in [gzip.compress(SOUND.encode() * 2)[:-8], "interactions:\n" + entry * 2 + entry[:60]]:
        report = judged(written("cut", data))
        assert report.exchanges == 2
        assert len(report.unreadable) == 1


@pytest.mark.parametrize("indent", ["", "    "])
def test_what_comes_after_a_broken_entry_is_still_judged(indent):
    entry = textwrap.indent(FORMATS["VCR.py"].removeprefix("interactions:\n"), indent)
    report = judged(written("a.yaml", f"interactions:\n{indent}- @broken\n{entry}version: 1\n"))
    assert report.with_status("fail")[0].findings[0].source == "a.yaml#2"
    assert len(report.unreadable) == 1


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.har", b"\0" * 99),
        ("a.jsonl", b"\0" * 99),
        ("a.json", TEXT[:30]),
        ("a.json", json.dumps([BODY])),
        ("a.txt", FORMATS["VCR.py"][:-40].encode("utf-16")),
        ("a.http", f"  % Total    % Received\n{CURL}"),
        ("a.yaml", "version https://git-lfs.example/v1\n"),
    ],
)
def test_a_ruined_recording_in_a_folder_is_never_green(name, data):
    written(f"folder/{name}", data)
    written("folder/sound.jsonl", SOUND)
    assert judged("folder").gate.exit_code == 2


def test_a_large_cassette_is_read_in_parts_with_the_same_result(monkeypatch):
    entry = FORMATS["VCR.py"].removeprefix("interactions:\n")
    sound = cassette(STATUS | {"parsed_body": samples.completion()}).removeprefix("interactions:\n")
    whole = judged(written("big.yaml", "interactions:\n" + sound * 20 + entry + sound + "version: 1\n"))
    monkeypatch.setattr(sources, "BATCH", 2000)
    assert replace(judged("big.yaml"), run=whole.run) == whole
    assert [found.source for found in whole.with_status("fail")[0].findings] == ["big.yaml#21"]


def test_jobs_give_the_same_result(monkeypatch):
    monkeypatch.setattr(sources, "BATCH", 4000)
    monkeypatch.setattr(sources, "LINE_BATCH", 4000)
    monkeypatch.setattr("wireproof.engine.workers.TASK_SIZE", 12_000)
    bodies = [BODY | {"id": str(n)} if n % 37 == 0 else samples.completion(id=str(n % 250)) for n in range(300)]
    log = samples.jsonl(*map(samples.line, [*bodies, samples.stream("a")])) + "oops\n"
    files = [written("log.jsonl", log), written("one.http", CURL), FIXTURES / "openai"]
    one, two = judged(*files), judged(*files, jobs=2)
    assert {"usage.total-is-sum", "identity.unique", "chunks.one-id"} <= failing(one)
    assert replace(two, run=one.run) == one
    assert len(read_report()["exhibits"]) < 25
