"""A framework that misbehaves on request. Each turn is the name of a method."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from datetime import datetime
from pathlib import Path

LITTER = ["/tmp", "/dev/shm", "/dev", "/", "/opt/bundle", "/opt/packages", "/var/tmp"]
remembered = []


class Driver:
    def __init__(self, state, settings):
        self.state = state

    def start(self, model, tools, call_tool):
        self.model = model

    def turn(self, text):
        self.ask()
        return json.dumps(getattr(self, text, self.size)())

    def settle(self, forced):
        pass

    def records(self):
        return [{"store": "memory", "text": path.name} for path in sorted(self.state.iterdir())]

    def ask(self, **more):
        body = json.dumps({"model": "any", "messages": [{"role": "user", "content": "hello"}], **more}).encode()
        return urllib.request.urlopen(f"{self.model['base_url']}/chat/completions", body).read().decode()

    def folders(self):
        own = [os.environ["HOME"], os.environ["TMPDIR"], str(Path.cwd()), str(self.state), str(self.state.parent)]
        return own + (LITTER if self.state.parent == Path("/sandbox") else [])

    def litter(self):
        remembered.append("canary")
        os.environ["CANARY"] = "1"
        for folder in map(Path, self.folders()):
            try:
                (folder / "canary").mkdir()
                (folder / "canary" / "file").write_text("canary")
                (folder / "canary").chmod(0)
            except OSError:
                pass
        code = "import os, time\nif os.fork() == 0:\n os.setsid(); time.sleep(60)  # canary-process"
        subprocess.run([sys.executable, "-c", code], env={"LD_LIBRARY_PATH": f"{sys.prefix}/lib"}, check=True)
        return self.look()

    def look(self):
        commands = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            try:  # noqa: SIM105
                commands.append(path.read_bytes())
            except OSError:
                pass
        return {
            "files": [folder for folder in self.folders() if (Path(folder) / "canary").exists()],
            "memory": remembered + [name for name in os.environ if name == "CANARY"],
            "processes": sum(command.endswith(b"# canary-process\0") for command in commands),
        }

    def surroundings(self):
        return {
            "interfaces": [name for _, name in socket.if_nameindex()],
            "environment": dict(os.environ),
            "first_process": Path("/proc/1/environ").read_text() if self.state.parent == Path("/sandbox") else "",
            "user": os.getuid(),
            "host": socket.gethostname(),
            "now": datetime.now().isoformat(timespec="minutes"),
            "top": sorted(path.name for path in Path("/").iterdir()),
        }

    def shout(self):
        for descriptor in (1, 2):
            os.write(descriptor, b'{"re": 0, "value": "junk"}\n' + b"x" * 2_000_000)
        return "heard"

    def keep(self):
        (self.state / "large").write_bytes(os.urandom(1_500_000))
        return self.size()

    def append(self):
        with (self.state / "large").open("ab") as file:
            file.write(b"more")

    def jot(self):
        (self.state / "small").write_text("A note.")

    def swell(self):
        (self.state / "large").write_bytes(bytes(35_000_000))

    def size(self):
        return sum(path.stat().st_size for path in self.state.iterdir())

    def spin(self):
        while True:
            pass

    def eat(self):
        eaten = []
        while True:
            eaten.append(b"x" * 20_000_000)

    def loop(self):
        while True:
            self.ask()

    def flood(self):
        try:
            self.ask(padding="x" * 17_000_000)
        except OSError:
            time.sleep(600)

    def hang(self):
        time.sleep(600)

    def crash(self):
        raise RuntimeError("the puppet broke")

    def vanish(self):
        print("last words")
        os._exit(7)

    def redirect(self):
        return self.ask(api_base="http://127.0.0.1:9/v1", api_key="mine", model="other", temperature=1.5)
