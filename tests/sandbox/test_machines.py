"""Users' machines: Docker's settings and packagings, AppArmor, locales, and where Ray cannot go."""

import json
import os
import shutil
import sys
import uuid
from contextlib import closing
from unittest.mock import patch

import docker
import pytest
from harness import REPO, SCRIPTED, family, here, lab
from standin import Http, StandIn, say

from lab.core.errors import BadInput
from lab.engine.executors.ray.cluster import cluster_ray
from lab.episodes import Limits
from lab.frameworks.registry import find
from lab.sandbox import containers, docker_client, kinds

in_docker = pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
GREETING = family(episodes=[{"id": "greet", "role": "eval", "user": "Hi.", "checks": [{"reply": "Hello."}]}])
REFUSED = "exec /usr/bin/python3: operation not permitted"


def hello(_):
    return say("Hello.")


@pytest.fixture
def confine(monkeypatch):
    """Makes the real engine act as one with the `local` log driver, whose containers die as they do under snap."""

    def confine(dies=lambda host: "no-new-privileges" in host.get("SecurityOpt", [])):
        create = docker.APIClient.create_container_from_config

        def confined(api, config, *rest):
            config["HostConfig"].setdefault("LogConfig", {"Type": "local"})
            if dies(config["HostConfig"]):
                config["Entrypoint"] = ["sh", "-c", f"echo '{REFUSED}' >&2; exit 255"]
            return create(api, config, *rest)

        monkeypatch.setattr(docker.APIClient, "create_container_from_config", confined)

    containers._tried.cache_clear()
    yield confine
    containers._tried.cache_clear()


@pytest.fixture
def lost_helper(monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"credsStore": "gone", "credHelpers": {"example.com": "gone"}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))


@pytest.fixture
def refused_bwrap(monkeypatch, tmp_path):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


@in_docker
def test_an_episode_runs_with_a_lost_helper_another_log_driver_a_tight_umask_and_snap(
    bench, confine, lost_helper, tmp_path
):
    confine()
    own = shutil.copytree(REPO / "frameworks" / "prompt", tmp_path / "own")
    (own / "requirements.txt").write_text(f"# {uuid.uuid4()}, so that its images are built now\n")
    before = os.umask(0o077)
    try:
        ran = bench.run(str(own), hello, [GREETING], limits={"turns": 9})
    finally:
        os.umask(before)

    assert [(result.ending, result.detail, result.score) for result in ran.results] == [("done", "", 1)] * 2
    (build,) = kinds.prepare("docker", [find(str(own))], print)
    bench.runner.run(bench.pool(Limits(turns=9)).close())
    with closing(docker_client.connect()) as client:
        tags = [tag for layer in client.api.history(build.environment) for tag in layer["Tags"] or []]
        for tag in (tag for tag in tags if tag.startswith(docker_client.LABEL)):
            client.images.remove(tag, force=True)


@in_docker
@pytest.mark.parametrize("by_itself", [False, True])
def test_a_container_can_gain_no_privilege_however_it_is_started(sandbox, by_itself):
    command = ["grep", "NoNewPrivs", "/proc/self/status"]

    with closing(docker_client.Container(containers.base_image(), command, "test", Limits(), by_itself)) as container:
        assert container.read().split() == [b"NoNewPrivs:", b"1"]


@in_docker
def test_a_lost_helper_does_not_stop_a_pull(sandbox, lost_helper, monkeypatch):
    with StandIn(hello) as no_registry, pytest.raises(BadInput, match="could not be pulled") as raised:
        monkeypatch.setenv("LAB_BASE_IMAGE", f"127.0.0.1:{no_registry.server_port}/none")
        kinds.prepare("docker", [find("prompt")], print)

    assert "docker-credential" not in str(raised.value)  # it got as far as the registry


@in_docker
def test_auto_says_why_it_leaves_an_engine_that_starts_nothing(sandbox, need, confine):
    need("bubblewrap", kinds.KINDS["bubblewrap"].missing())
    confine(lambda host: True)
    told = []

    assert kinds.prepare("auto", [find("prompt")], told.append)[0].kind == "bubblewrap"
    assert [REFUSED in told[0], "Using bubblewrap instead" in told[0]] == [True, True]


@in_docker
def test_with_neither_kind_of_walls_both_reasons_are_given(sandbox, confine, refused_bwrap):
    confine(lambda host: True)

    with pytest.raises(BadInput, match=rf"(?s){REFUSED}.*AppArmor"):
        kinds.prepare("auto", [find("prompt")], print)


def test_auto_names_apparmor_and_a_broken_config(refused_bwrap, monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text('{"auths": {"example.com": {"auth": "?"}}}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    told = []

    assert kinds.choose("auto", told.append) == "process"
    assert ["config.json" in told[0], "AppArmor" in told[1]] == [True, True]


def test_a_run_on_ray_takes_accented_names_in_an_ascii_locale_and_a_proxy_gets_none_of_its_calls(sandbox, tmp_path):
    kinds.prepare(sandbox, [find("prompt")], print)  # the proxy below leads to no package index
    (folder := tmp_path / "été").mkdir()
    (folder / "café.yaml").write_text(GREETING.document.text)
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    given = ["--framework", "prompt", "--model", SCRIPTED, "--scenarios", "café.yaml", "--seeds", 1, "--json"]

    with StandIn(hello) as server, StandIn(lambda _: Http(502)) as proxy:
        through = {"http_proxy": proxy.url.removesuffix("/v1"), "no_proxy": "", "NO_PROXY": ""}
        where = ["--sandbox", sandbox, "--base-url", server.url, "--out", "résumé.db"]
        done = lab("ablate", *given, *where, cwd=folder, env=ascii_only | through)

    assert (done.returncode, proxy.seen) == (0, []), done.stderr
    assert json.loads(done.stdout)["conditions"][0]["overall"]["on"] == 1
    assert here("report", folder / "résumé.db").returncode == 0


@pytest.mark.parametrize("command", [["ablate", "--framework", "prompt", "--model", "gpt"], ["node", "127.0.0.1"]])
def test_an_intel_mac_is_told_that_ray_has_no_build_for_it(monkeypatch, command):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")

    done = here(*command)

    assert (done.returncode, "no build for Intel Macs" in done.stderr) == (2, True)


def test_a_cluster_with_another_python_is_named():
    from ray._private.utils import check_version_info

    def join(**_):
        check_version_info({"ray_version": "2.61.0", "python_version": "3.9.1"}, "node 127.0.0.1")

    wanted = r"same Ray and the same Python.*started with: Ray: 2\.61\.0 Python: 3\.9\.1"
    with (
        patch.dict(os.environ),
        patch("ray.init", join),
        pytest.raises(BadInput, match=wanted),
        cluster_ray("auto", []),
    ):
        pass
