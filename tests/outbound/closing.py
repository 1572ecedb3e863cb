from contextlib import asynccontextmanager


@asynccontextmanager
async def closing(transport):
    try:
        yield transport
    finally:
        await transport.close()
