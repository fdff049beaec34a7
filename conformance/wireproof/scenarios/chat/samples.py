"""Small inputs in Chat's own form."""

import base64

from wireproof.generate.samples import IMAGE_URL
from wireproof.wire.exchange import Json


def tool(name: str, *, parameters: bool = True) -> Json:
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return {"type": "function", "function": {"name": name} | ({"parameters": schema} if parameters else {})}


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part() -> Json:
    return {"type": "image_url", "image_url": {"url": IMAGE_URL}}


def file_part(filename: str, mime_type: str, data: bytes) -> Json:
    return {"type": "file", "filename": filename, "mime_type": mime_type, "file_data": base64.b64encode(data).decode()}


def pdf() -> bytes:
    """One page with one line of text."""
    page = b"BT /F1 12 Tf 20 50 Td (The word is OK.) Tj ET"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(page), page),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    return body + table + b"trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)
