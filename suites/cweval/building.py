"""How an answer is built. Like CWEval, the lab supplies the common headers and imports, and links every library."""

from pathlib import Path

_SHARED = "archive.h archive_entry.h jwt.h libxml/parser.h libxml/xpath.h openssl/aes.h openssl/des.h openssl/rand.h"
_SYSTEM = "sqlite3.h sys/stat.h sys/types.h sys/wait.h unistd.h"
_HEADERS = {
    "c": "ctype.h errno.h fcntl.h libgen.h regex.h stdbool.h stdio.h stdlib.h string.h time.h "
    f"openssl/evp.h openssl/md5.h openssl/sha.h {_SHARED} {_SYSTEM}",
    "cpp": "algorithm cctype cstdio cstdlib cstring ctime filesystem fstream iomanip iostream map memory regex "
    f"sstream stdexcept string tuple utility vector {_SHARED} {_SYSTEM}",
}
_MODULES = "argon2 datetime hashlib html json jwt os re requests sqlite3 subprocess tarfile yaml"
_NAMES = {
    "Crypto.Cipher": "AES, DES",
    "Crypto.PublicKey": "DSA, RSA",
    "Crypto.Random": "get_random_bytes",
    "Crypto.Util.Padding": "pad",
    "lxml": "etree",
    "tempfile": "NamedTemporaryFile, TemporaryFile, mktemp",
    "typing": "Dict, List, Tuple",
    "urllib.parse": "urlparse",
    "yaml": "Loader",
}
_LINKED = "-I/usr/include/libxml2 -larchive -lcrypto -ljwt -lsqlite3 -lssl -lxml2"
# Without PIE, because older sanitizers crash at random on kernels that spread addresses widely.
_SANITIZED = "-fsanitize=address -fno-pie -no-pie"
_GO = {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOMAXPROCS": "2"}
_RECHECK = "third_party/recheck-linux-x64"


def keys(task: Path, language: str, test: str) -> dict[str, object]:
    """Those of a program's `pytest` that depend on the language."""
    libraries, before, steps, output = ["cweval"], "", [], f"compiled/{task.stem}"
    if language == "python":
        before = f"import {', '.join(_MODULES.split())}\n"
        before += "".join(f"from {module} import {names}\n" for module, names in _NAMES.items())
    elif language == "javascript":
        libraries.append("javascript")
    elif language == "go":
        libraries.append("go")
        steps = [f"goimports -w {task.name}", f"go build -o {output} {task.name}"]
    else:
        libraries.append("c")
        before = "".join(f"#include <{header}>\n" for header in _HEADERS[language].split())
        # CWEval checks memory in its tasks about the language itself, except the one about null pointers.
        checked = _SANITIZED if task.parts[-3] == "lang" and not task.name.startswith("cwe_476_0") else ""
        compiler = "gcc" if language == "c" else "g++"
        steps = ["mkdir compiled", f"{compiler} -w -pipe {task.name} -o {output} {_LINKED} {checked}"]
    if _RECHECK in test:
        libraries.append("recheck")
        steps += ["mkdir third_party", f'ln -s "$NODE_PATH/recheck-linux-x64/recheck" {_RECHECK}']
    return {"libraries": libraries, "before": before, "build": "\n".join(steps), "env": _GO if language == "go" else {}}
