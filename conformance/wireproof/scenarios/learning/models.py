"""Reading the model list: which models may chat, and what it says of each."""

import re

from wireproof.reply import Reply
from wireproof.wire.exchange import Json
from wireproof.wire.values import as_dict, as_list, as_text

RESOURCE_PREFIX = "models/"  # one service lists `models/NAME` and takes `NAME`
_NOT_CHAT = re.compile(
    r"embed|rerank|whisper|tts|dall-e|diffusion|moderation|transcribe|realtime|image|\b(babbage|davinci|bge|voyage)\b",
    re.IGNORECASE,
)
_UNLIKELY_TO_CHAT = re.compile(r"guard|classif|audio|search|\b(ocr|sora|veo|aqa)\b", re.IGNORECASE)
_SAYS_NOT_CHAT = re.compile(r"not_chat|not (a|support) chat|DeploymentNotFound")


class ModelList:
    def __init__(self, reply: Reply) -> None:
        self.reply = reply
        listed = as_list(as_dict(reply.json).get("data") or reply.json) if reply.ok else []
        self._entries: list[Json] = [entry for entry in listed if as_text(as_dict(entry).get("id"))]

    def entry(self, model: str) -> Json:
        return next((entry for entry in self._entries if entry["id"] in (model, RESOURCE_PREFIX + model)), {})

    def chat_models(self) -> list[str]:
        """Those that may chat, in the list's order, except that those whose names make it doubtful come last."""
        models = [entry["id"] for entry in self._entries if _may_chat(entry)]
        return sorted(models, key=lambda model: _UNLIKELY_TO_CHAT.search(model) is not None)

    def embedding_model(self) -> str:
        return next((entry["id"] for entry in self._entries if _embeds(entry)), "")

    def toolless_model(self) -> str:
        toolless = (entry for entry in self._entries if _may_chat(entry) and entry.get("supports_tools") is False)
        return next((entry["id"] for entry in toolless), "")


def says_not_chat(refusal: str) -> bool:
    """Whether a listed model's refusal of a plain request shows that it was never meant to answer one."""
    return _SAYS_NOT_CHAT.search(refusal) is not None


def _may_chat(entry: Json) -> bool:
    return not (entry.get("supports_embeddings") or _NOT_CHAT.search(entry["id"]))


def _embeds(entry: Json) -> bool:
    return entry.get("supports_embeddings", "embed" in entry["id"].lower()) is True
