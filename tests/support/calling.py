"""Single calls through the gateway to a stand-in, with no framework."""

from standin import Http

from lab.core.faults import Ended
from lab.episodes import ModelCall
from lab.gateway.budget import Ledger
from lab.gateway.calls import Caller
from lab.gateway.models import resolve
from lab.gateway.provider import Provider


def provider(server, name="openai/scripted", **settings):
    given = ",".join(f"{key}={value}" for key, value in ({"backoff": 0} | settings).items())
    url = server.url.removesuffix("/v1") if name in {"sonnet", "opus"} else server.url
    return Provider(resolve(f"{name}:{given}").model_copy(update={"url": url}), "a-test-key")


async def ask(provider, ledger=None, owner="episode", text="Hi " * 100):
    """The call, whose `error` says how it ended."""
    made = ModelCall(messages=[{"role": "user", "content": text}], started=0)
    try:
        await Caller(owner, 0, provider, ledger or Ledger()).make(made, {})
    except Ended as ended:
        made.sent["detail"] = ended.detail
    return made


def error(status, **fields):
    return Http(status, {"error": {"message": "No."} | fields})


def base_resp(code):
    return Http(200, {"choices": None, "base_resp": {"status_code": code, "status_msg": "No."}})
