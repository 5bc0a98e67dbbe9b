"""Which wall a job really gets, from one policy file and a worker with two tiers."""

import os

import pytest

from stack import ROOT, job

POLICY = """format: 1
rules:
  - name: modules
    allow: {language: wasm}
    tier: container
  - name: our own tools
    allow: {kind: service, caller: ci}
    tier: container
  - name: the rest
    allow: {labels: public}
"""
KERNEL = "import os; print(os.uname().release, end='')"
GREETER = (ROOT / "images/wasm/starter.txt").read_text()


@pytest.fixture(scope="module")
def admin(module_stack):
    policy = module_stack.folder / "policy.yaml"
    policy.write_text(POLICY)
    policy.chmod(0o644)
    return module_stack.whole({"policy.file": policy, "worker.tiers": "gvisor,container",
                               "queue.lease_ms": 120_000}, languages="python,wasm")


@pytest.fixture(scope="module")
def user(admin):
    return admin.new_caller("ci")  # The name that the rule lists, but not the kind.


def tiers(result):
    return {one["tier"] for one in result["passes"]}


def wall(api, **fields):
    """The tier in the evidence, and whether the program met the host's kernel."""
    asked = job(KERNEL, **fields)
    result = api.run(asked)
    assert result["verdict"] == "ok", result
    told = api.call("POST", "/v1/explain", asked).body
    assert result["passes"][-1]["manifest_sha256"] == told["manifest_sha256"]
    return tiers(result), result["tests"][0]["stdout"]["text"] == os.uname().release


def refusal(api, asked):
    reply = api.call("POST", "/v1/jobs", asked)
    assert reply.status == 403, reply.body
    return reply.body["error"]["code"]


def test_only_the_named_services_own_code_meets_the_hosts_kernel(admin, user):
    service = admin.new_caller("ci", "service")
    token = service.with_key(service.call("POST", "/v1/episodes", {}).body["token"])
    assert wall(service) == ({"container"}, True)
    assert wall(service, tier="gvisor") == ({"gvisor"}, False)
    for caller in (user, token, admin):
        assert wall(caller) == ({"gvisor"}, False)
        assert refusal(caller, job(KERNEL, tier="container")) == "tier_too_weak"


def test_a_users_module_runs_in_a_container_and_its_imports_are_checked(user):
    result = user.run(job(GREETER, "wasm", stdin="wall"))
    assert result["verdict"] == "ok", result
    assert (tiers(result), result["tests"][0]["stdout"]["text"]) == ({"container"}, "Hello, wall")
    result = user.run(job(GREETER.replace("fd_read", "sock_recv"), "wasm"))
    assert (tiers(result), result["verdict"]) == ({"container"}, "compile_error")
    assert '"sock_recv" is not allowed' in result["compile"]["output"]


def test_a_module_takes_no_checker_of_another_language_into_a_container(user):
    asked = job(GREETER, "wasm", tests=[{"stdin": "", "expected": ""}],
                checker={"language": "python", "source": KERNEL})
    assert user.call("POST", "/v1/explain", asked).body["manifest"]["tier"] == "gvisor"
    assert refusal(user, {**asked, "tier": "container"}) == "tier_too_weak"


def test_a_file_cannot_stand_in_for_the_checked_module(user):
    files = [{"name": "main.wat", "content": GREETER}, {"name": ".module", "content": "other"}]
    asked = job(None, "wasm", files=files, entry="main.wat", stdin="you")
    del asked["source"]
    assert user.run(asked)["tests"][0]["stdout"]["text"] == "Hello, you"


def test_data_sets_and_observe_are_refused_on_a_microvm(admin, user):
    entry = {"name": "words", "label": "public", "callers": ["user"]}
    assert admin.call("POST", "/v1/datasets", entry).status == 201
    for needs in ({"datasets": ["words"]}, {"observe": True}):
        assert refusal(user, job(KERNEL, tier="microvm", **needs)) == "tier_unfit"
    told = user.call("POST", "/v1/explain", job(KERNEL, tier="microvm")).body
    assert told["manifest"]["tier"] == "microvm"
