"""Metadata, file parts, storage and the context window, for profiles that list their rules."""

from typing import Any

from wireproof.generate.schema import RequestSchema
from wireproof.live.gateway import ONE_WORD, Gateway, together
from wireproof.rules.subq.chat import ABSENT
from wireproof.scenarios.chat import samples
from wireproof.scenarios.common.limits import huge_caps
from wireproof.scenarios.registry import scenario
from wireproof.wire.exchange import Context, Json
from wireproof.wire.values import as_dict


def _with_parts(gateway: Gateway, *parts: Json) -> Json:
    return gateway.ask([{"role": "user", "content": [samples.text_part(ONE_WORD), *parts]}], max_tokens=2)


def _metadata_limits(gateway: Gateway) -> tuple[int, int, int]:
    """The most pairs, and the longest key and value, as the document has them."""
    shape = RequestSchema(gateway.contract)
    key, value = (
        next((form["maxLength"] for form in shape.forms(shape.limit("metadata", part), "") if "maxLength" in form), 0)
        for part in ("propertyNames", "additionalProperties")
    )
    return shape.limit("metadata", "maxProperties") or 0, key, value


@scenario("metadata.accepted", serves=["accepts.metadata", "metadata.*"], quick=True)
async def metadata_accepted(gateway: Gateway) -> None:
    """Metadata at all three limits, with values to coerce."""
    pairs, key, value = _metadata_limits(gateway)
    full: Json = {
        "K" * (key or 1): "v" * value,
        "Text": " Ünïcode 값 🌊 ",
        "count": 7,
        "ratio": 1.5,
        "flag": True,
        "off": False,
    }
    full |= {f"key{index}": "" if index % 2 else "값" * value for index in range(len(full), pairs)}
    await gateway.both(gateway.ask(max_tokens=2, metadata=full), "metadata full")


@scenario("metadata.empty", serves=["accepts.metadata", "metadata.*"], protocol="chat")
async def metadata_empty(gateway: Gateway) -> None:
    """Null and an empty object, which mean no metadata."""
    omitted = await gateway.send(gateway.ask(max_tokens=1))
    context = Context(omitted=as_dict(omitted.json).get("metadata", ABSENT)) if omitted.ok else Context()
    empties: dict[str, Json | None] = {"null": None, "empty": {}}
    await together(
        gateway.both(gateway.ask(max_tokens=1, metadata=value), f"metadata {name}", context=context)
        for name, value in empties.items()
    )


@scenario("metadata.refused", serves="refuses.metadata-*")
async def metadata_refused(gateway: Gateway) -> None:
    """One past each limit, and each kind of value that is not coerced."""
    pairs, key, value = _metadata_limits(gateway)
    broken: dict[str, Any] = {
        "metadata-limit pairs": pairs and {f"key{index}": "v" for index in range(pairs + 1)},
        "metadata-limit key": key and {"k" * (key + 1): "v"},
        "metadata-limit value": value and {"k": "v" * (value + 1)},
        "metadata-value object": {"k": {"a": "b"}},
        "metadata-value array": {"k": ["a"]},
        "metadata-value null": {"k": None},
    }
    asks = {cause: gateway.ask(max_tokens=1, metadata=metadata) for cause, metadata in broken.items() if metadata}
    await together(gateway.both(ask, cause, kind="invalid") for cause, ask in asks.items())


@scenario("files.inline", serves="accepts.files", protocol="chat")
async def inline_files(gateway: Gateway) -> None:
    """A PDF and a text file in one message."""
    report = samples.file_part("report.pdf", "application/pdf", samples.pdf())
    notes = samples.file_part("notes.txt", "text/plain", b"The word is OK.")
    await gateway.both(_with_parts(gateway, report, notes), "files")


@scenario("files.uploaded", serves="accepts.file-id", protocol="chat")
async def uploaded_file(gateway: Gateway) -> None:
    """The upload that the user named."""
    await gateway.both(_with_parts(gateway, {"type": "file", "file_id": gateway.session.settings.file_id}), "file-id")


@scenario("files.media", serves="refuses.media-parts", protocol="chat")
async def media_parts(gateway: Gateway) -> None:
    """Parts of the kinds that are refused. Their URLs lead nowhere."""
    url = "https://wireproof.invalid/file"
    parts = {
        "image": samples.image_part(),
        "audio": {"type": "input_audio", "input_audio": {"data": "UklGRg==", "format": "wav"}},
        "video": {"type": "video_url", "video_url": {"url": f"{url}.mp4"}},
        "file by URL": {
            "type": "file",
            "filename": "file.pdf",
            "mime_type": "application/pdf",
            "file_url": f"{url}.pdf",
        },
        "unknown": {"type": "wireproof-other"},
    }
    await together(
        gateway.both(_with_parts(gateway, part), f"part {name}", kind="invalid") for name, part in parts.items()
    )


@scenario("storage.off", serves="accepts.store-false", protocol="chat")
async def store_false(gateway: Gateway) -> None:
    """`store: false`."""
    await gateway.both(gateway.ask(max_tokens=2, store=False), "store-false")


@scenario("reasoning.echoed", serves="accepts.echoed-reasoning", protocol="chat")
async def echoed_reasoning(gateway: Gateway) -> None:
    """`reasoning_content` on an earlier turn."""
    user = {"role": "user", "content": ONE_WORD}
    earlier = {"role": "assistant", "content": "OK", "reasoning_content": "One word is wanted."}
    await gateway.both(gateway.ask([user, earlier, user], max_tokens=2), "echoed-reasoning")


@scenario("limits.window", serves="refuses.huge-cap", protocol="chat")
async def cap_past_window(gateway: Gateway) -> None:
    """A cap that cannot fit the context window."""
    await huge_caps(gateway, "invalid")
