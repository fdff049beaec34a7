"""What replay is compared with: `peers.py openapi-core|chat|responses|messages LOG`.

The last three are the official SDK of each protocol, which only reads the streams.
"""

import json
import sys
from pathlib import Path


def validate_with_openapi_core(responses):
    from openapi_core import OpenAPI
    from openapi_core.testing import MockRequest, MockResponse

    api = OpenAPI.from_file_path(str(Path(__file__).parents[1] / "spec/square1/openapi.yaml"))
    request = MockRequest("http://localhost", "post", "/v1/chat/completions")
    for response in responses:
        api.validate_response(request, MockResponse(response["body"].encode(), 200, response["headers"]))


def read_streams(responses, client_class, open_stream):
    """Let an SDK read each recorded stream, with no socket in between."""
    import httpx2

    def answer(request):
        return httpx2.Response(200, headers=response["headers"], content=response["body"].encode())

    client = client_class(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))
    for response in responses:  # noqa: B007 - `answer` reads it
        for _ in open_stream(client):
            pass


def read_chat(responses):
    from openai import OpenAI

    read_streams(responses, OpenAI, lambda client: client.chat.completions.create(model="m", messages=[], stream=True))


def read_responses(responses):
    from openai import OpenAI

    read_streams(responses, OpenAI, lambda client: client.responses.create(model="m", input="", stream=True))


def read_messages(responses):
    from anthropic import Anthropic

    read_streams(
        responses, Anthropic, lambda client: client.messages.create(model="m", messages=[], max_tokens=1, stream=True)
    )


PEERS = {
    "openapi-core": validate_with_openapi_core,
    "chat": read_chat,
    "responses": read_responses,
    "messages": read_messages,
}

with Path(sys.argv[2]).open() as log:
    PEERS[sys.argv[1]](json.loads(line)["response"] for line in log)
