"""The official MCP client, driven by the Rust tests: a JSON line in for each call, and one out for each result.

Usage: client.py MODE SERVER_COMMAND...
"""

import json
import os
import sys
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import TextContent


def say(value: object) -> None:
    print(json.dumps(value), flush=True)


async def call(client: Client, order: dict[str, Any], scopes: dict[int, anyio.CancelScope]) -> None:
    number = order["number"]

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        say({"progress": number})

    with anyio.CancelScope() as scopes[number]:
        try:
            result = await client.call_tool(order["tool"], order["arguments"], progress_callback=on_progress)
            text = "".join(block.text for block in result.content if isinstance(block, TextContent))
            say({"number": number, "error": text if result.is_error else None, "result": result.structured_content})
        except Exception as error:
            say({"number": number, "error": f"protocol: {error}"})


async def main(mode: str, command: str, args: list[str]) -> None:
    # Like some agents, it does not hand $NEXUS_ID on.
    env = {name: value for name, value in os.environ.items() if name != "NEXUS_ID"}
    async with Client(StdioServerParameters(command=command, args=args, env=env), mode=mode) as client:
        tools = [tool.model_dump(by_alias=True) for tool in (await client.list_tools()).tools]
        say({"version": client.protocol_version, "tools": tools})
        scopes: dict[int, anyio.CancelScope] = {}
        async with anyio.create_task_group() as calls:
            async for line in anyio.wrap_file(sys.stdin):
                order = json.loads(line)
                if "cancel" in order:
                    scopes[order["cancel"]].cancel()
                else:
                    calls.start_soon(call, client, order, scopes)
            calls.cancel_scope.cancel()


anyio.run(main, sys.argv[1], sys.argv[2], sys.argv[3:])
