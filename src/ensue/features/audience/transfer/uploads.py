"""Taking a spreadsheet as the body of a request."""

import asyncio
from typing import Annotated, BinaryIO

from fastapi import Query

from ensue.core.errors import Invalid
from ensue.features.audience.transfer.sheet import check_size
from ensue.routing.caller import Caller

FILE = {"type": "string", "format": "binary", "description": "A CSV or XLSX file, as the whole body."}
ColumnMapping = Annotated[list[str] | None, Query(alias="map", description="COLUMN=FIELD, once for each column.")]


async def receive_file(caller: Caller, file: BinaryIO) -> None:
    headers = caller.request.headers
    if headers.get("content-type", "").startswith("multipart/"):
        raise Invalid("Send the file itself as the body, not as a form.")
    check_size(int(headers.get("content-length") or 0))
    async for block in caller.request.stream():
        check_size(file.tell() + len(block))
        await asyncio.to_thread(file.write, block)
