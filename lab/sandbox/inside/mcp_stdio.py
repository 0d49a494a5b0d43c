"""The world's MCP server on standard input and output: passes each line to the address that is its argument."""

import socket
import sys


def main() -> None:
    # A bare socket: this starts for each turn, and importing an HTTP client would double its cost.
    host, _, port = sys.argv[1].split("/")[2].partition(":")
    for line in filter(bytes.strip, sys.stdin.buffer):
        with socket.create_connection((host, int(port))) as relay, relay.makefile("rb") as answer:
            relay.sendall(b"POST /mcp HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(line), line))
            if body := answer.read().partition(b"\r\n\r\n")[2]:
                sys.stdout.buffer.write(body + b"\n")
                sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
