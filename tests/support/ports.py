import socket
import sys


def reserve_port(stack, port=0):
    """Keep a port from being handed to another test while its server is down. The server can still listen on it."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", port))
    port = holder.getsockname()[1]
    if sys.platform != "linux":  # elsewhere, holding it would keep the server out too
        holder.close()
    return port
