"""Limits on the time and the memory that request bodies may take."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic

from fastapi import HTTPException, Request
from starlette.types import Message, Receive

LONGEST_PAUSE, LONGEST_UPLOAD = 30.0, 300.0  # seconds
SMALL_UPLOAD = 4 << 20


def with_time_limit(receive: Receive) -> Receive:
    """Answers 408, which shippers retry, to a body that stalls or trickles."""
    deadline, complete = monotonic() + LONGEST_UPLOAD, False

    async def receive_in_time() -> Message:
        nonlocal complete
        try:
            async with asyncio.timeout(None if complete else min(LONGEST_PAUSE, deadline - monotonic())):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, "the body did not arrive in time", {"Connection": "close"}) from None
        complete = not message.get("more_body")
        return message

    return receive_in_time


class Uploads:
    """Counts the bytes of the batches that are arriving or waiting to be stored. Only the event loop uses it."""

    def __init__(self) -> None:
        self.held = 0

    @asynccontextmanager
    async def body(self, request: Request, largest: int) -> AsyncIterator[list[bytes]]:
        """The body's chunks. All uploads together get room for four of the `largest` size, and 503 beyond that."""
        chunks: list[bytes] = []
        size = 0
        try:
            async for chunk in request.stream():
                # The last quarter is kept for small batches, so that stalled large ones do not shut out every shipper.
                room = largest * (4 if size < SMALL_UPLOAD else 3)
                if self.held + len(chunk) > room:
                    raise HTTPException(503, "too many batches are arriving; send it again", {"Retry-After": "5"})
                chunks.append(chunk)
                size += len(chunk)
                self.held += len(chunk)
            yield chunks
        finally:
            chunks.clear()  # an exception's traceback would keep them
            self.held -= size
