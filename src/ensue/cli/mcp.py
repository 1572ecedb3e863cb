"""`ensue mcp`."""

import typer

from ensue.cli.online import PANEL, connected
from ensue.cli.output import failing_on

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def mcp() -> None:
    """Serve MCP over standard input and output, for the server at ENSUE_URL with ENSUE_API_KEY."""
    import asyncio

    from mcp import MCPError

    from ensue.mcp.relay import relay

    with connected() as client, failing_on(MCPError):
        asyncio.run(relay(client.url, client.authorization))
