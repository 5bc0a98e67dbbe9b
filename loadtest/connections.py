"""An HTTP client that costs little, since it shares the machine with what it measures.

It speaks only to a broker on loopback, whose answers always have a Content-Length.
"""

import asyncio
import json
from typing import Any, cast

Answer = tuple[int, Any]


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.transport: asyncio.Transport
        self.unread = b""
        self.answer: asyncio.Future[Answer] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        if self.answer and not self.answer.done():
            self.answer.set_exception(ConnectionResetError("the broker closed the connection"))

    def data_received(self, data: bytes) -> None:
        self.unread += data
        head, whole, body = self.unread.partition(b"\r\n\r\n")
        if not whole or len(body) < int(head.partition(b"Content-Length:")[2].split()[0]):
            return
        self.unread = b""
        if b"Connection: close" in head:
            self.transport.close()
        if self.answer and not self.answer.done():
            self.answer.set_result((int(head[9:12]), json.loads(body)))


class Client:
    """Opens a connection whenever none is free, so that no request waits for another."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.free: list[Connection] = []

    async def connection(self) -> Connection:
        while self.free:
            if not (connection := self.free.pop()).transport.is_closing():
                return connection
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(Connection, "127.0.0.1", self.port))[1]

    async def call(self, method: str, path: str, caller: str, body: object = None) -> Answer:
        """caller is the header that says who calls."""
        data = b"" if body is None else json.dumps(body).encode()
        connection = await self.connection()
        connection.answer = asyncio.get_running_loop().create_future()
        connection.transport.write(
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{caller}\r\nContent-Type: "
            f"application/json\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data)
        try:
            answer = await connection.answer
        except asyncio.CancelledError:
            connection.transport.abort()
            raise
        self.free.append(connection)
        return answer

    async def result(self, caller: str, job_id: str) -> Answer:
        while True:
            status, job = await self.call("GET", f"/v1/jobs/{job_id}?wait=60", caller)
            if status != 200 or job["state"] == "done":
                return status, job

    async def run(self, caller: str, body: object) -> Answer:
        """Returns a refusal, or the final result."""
        status, job = await self.call("POST", "/v1/jobs?wait=60", caller, body)
        return await self.result(caller, job["id"]) if status == 202 else (status, job)

    def close(self) -> None:
        while self.free:
            self.free.pop().transport.close()


def with_key(key: str) -> str:
    return f"Authorization: Bearer {key}"


def from_address(number: int) -> str:
    """A caller without a key, as a proxy would name them. Nothing is sent to the address."""
    return f"X-Forwarded-For: 198.18.{number // 256 % 256}.{number % 256}"
