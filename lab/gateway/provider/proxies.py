"""Keeps calls to this machine away from the environment's proxy, and says when a call went through one."""

import os
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def keep_loopback_direct(url: str | None = None) -> None:
    """Through the environment, which every HTTP client and child process reads."""
    proxies = getproxies()
    if not proxies.keys() - {"no"} or proxies.get("no") == "*":
        return
    hosts = [*proxies.get("no", "").split(","), "localhost", "127.0.0.1", "::1"]
    hosts += [urlsplit(url).hostname or ""] if url and is_loopback(url) else []
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(dict.fromkeys(filter(None, map(str.strip, hosts))))


def named(url: str) -> str:
    """A sentence on the proxy through which a call to `url` goes, without its password. Empty if there is none."""
    parts, proxies = urlsplit(url), getproxies()
    scheme = parts.scheme if parts.scheme in proxies else "all"
    if not parts.hostname or scheme not in proxies or proxy_bypass(parts.hostname):
        return ""
    proxy = proxies[scheme].rpartition("@")[2].rpartition("://")[2].rstrip("/")
    return (
        f"The call went through the proxy {proxy}, which {scheme.upper()}_PROXY names. "
        f"To go direct, add {parts.hostname} to NO_PROXY."
    )
