"""The official MCP client, driven by the Rust tests: a JSON line in for each call, and one out for each result.

Usage: client.py MODE SERVER_COMMAND...
"""

import json
import os
import sys

import anyio
from mcp import Client, StdioServerParameters


def say(value):
    print(json.dumps(value), flush=True)


async def call(client, order, scopes):
    number = order["number"]

    async def progress(done, total, message):
        say({"progress": number})

    with anyio.CancelScope() as scopes[number]:
        try:
            result = await client.call_tool(order["tool"], order["arguments"], progress_callback=progress)
            text = "".join(block.text for block in result.content)
            say({"number": number, "error": text if result.is_error else None, "result": result.structured_content})
        except Exception as error:
            say({"number": number, "error": f"protocol: {error}"})


async def main(mode, command, *args):
    # Like some agents, it does not hand $NEXUS_ID on.
    env = {name: value for name, value in os.environ.items() if name != "NEXUS_ID"}
    async with Client(StdioServerParameters(command=command, args=list(args), env=env), mode=mode) as client:
        tools = [tool.model_dump(by_alias=True) for tool in (await client.list_tools()).tools]
        say({"version": client.protocol_version, "tools": tools})
        scopes = {}
        async with anyio.create_task_group() as calls:
            async for line in anyio.wrap_file(sys.stdin):
                order = json.loads(line)
                if "cancel" in order:
                    scopes[order["cancel"]].cancel()
                else:
                    calls.start_soon(call, client, order, scopes)
            calls.cancel_scope.cancel()


anyio.run(main, *sys.argv[1:])
