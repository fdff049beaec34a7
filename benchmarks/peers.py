"""What replay is compared with: `peers.py openapi-core|sdk LOG`."""

import json
import sys
from pathlib import Path


def openapi_core(lines):
    from openapi_core import OpenAPI
    from openapi_core.testing import MockRequest, MockResponse

    api = OpenAPI.from_file_path(str(Path(__file__).parents[1] / "spec/square1/openapi.yaml"))
    request = MockRequest("http://localhost", "post", "/v1/chat/completions")
    for line in lines:
        api.validate_response(request, MockResponse(line["body"].encode(), 200, line["headers"]))


def sdk(lines):
    import httpx2
    import openai

    def answer(request):
        return httpx2.Response(200, headers=line["headers"], content=line["body"].encode())

    client = openai.OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))
    for line in lines:  # noqa: B007 - `answer` reads it
        for _ in client.chat.completions.create(model="m", messages=[], stream=True):
            pass


with Path(sys.argv[2]).open() as log:
    {"openapi-core": openapi_core, "sdk": sdk}[sys.argv[1]](json.loads(text)["response"] for text in log)
