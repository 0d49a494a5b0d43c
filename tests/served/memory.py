import json
import socket
import time
from contextlib import suppress


class Memory:
    def __init__(self, state, model, settings):
        self.server = socket.create_connection(("localhost", 7700)).makefile("rw")

    def ask(self, notes=None):
        with suppress(OSError, ValueError):
            print(json.dumps(notes), file=self.server, flush=True)
            return json.loads(self.server.readline())
        time.sleep(0.5)
        return []  # like a library that hides its server's errors

    def add(self, messages):
        self.write({"store": "memory", "text": messages[0]["content"]})
        while "spin" in messages[0]["content"]:
            pass

    def search(self, query, limit):
        return self.ask()[:limit]

    def records(self):
        return self.ask()

    def write(self, record):
        self.ask([*self.ask(), record])

    def remove(self, record):
        self.ask([note for note in self.ask() if note != record])
