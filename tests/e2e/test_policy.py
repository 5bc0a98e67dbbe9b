"""The policy file, `explain`, and the manifest's hash in evidence."""

import hashlib
import json

import pytest

from queue_rig import Rig
from scripted_worker import ScriptedWorker
from stack import PREFIX, ROOMY, ROOT, job, stockade, wait_for

POLICY = """format: 1
rules:
  - name: staff
    allow: {kind: [service, admin]}
  - name: banned
    forbid: {caller: mallory}
  - name: students
    allow: {kind: user, language: python}
  - name: no cache
    forbid: {sinks: cache}
  - name: no hooks
    forbid: {sinks: webhook}
"""
HELLO = job("print(1)")
CHECKED = job("print(1)", tests=[{"stdin": "", "expected": "1"}],
              checker={"language": "python", "source": "raise SystemExit(42)", "limits": ROOMY})


def code(reply):
    return reply.status, reply.body["error"]["code"]


def write(path, text):
    """Replaces the file in one step, and lets the confined broker read it."""
    new = path.with_suffix(".new")
    new.write_text(text)
    new.chmod(0o644)
    new.replace(path)
    return path


def policy_in(stack, text):
    stack.folder.chmod(stack.folder.stat().st_mode | 0o011)
    return write(stack.folder / "policy.yaml", text)


@pytest.fixture(scope="module")
def admin(module_stack):
    return module_stack.whole({"policy.file": policy_in(module_stack, POLICY),
                               "webhooks.allowed_hosts": "127.0.0.1", "webhooks.secret": "s" * 16})


@pytest.mark.parametrize("body", [HELLO, CHECKED], ids=["plain", "checked"])
def test_a_pass_carries_the_hash_that_explain_gave(admin, body):
    told = admin.call("POST", "/v1/explain", body).body
    assert told["rule"] == {"name": "staff", "effect": "allow", "line": 3}
    canonical = json.dumps(told["manifest"], sort_keys=True, separators=(",", ":"))
    assert hashlib.sha256(canonical.encode()).hexdigest() == told["manifest_sha256"]
    assert {one["manifest_sha256"] for one in admin.run(body)["passes"]} == {
        told["manifest_sha256"]}


def test_the_command_explains_for_free(admin):
    user = admin.new_caller("ada", overrides={"daily": 0})
    done = stockade("explain", ROOT / "examples/policy/job.json", env=user.env)
    assert (done.returncode, json.loads(done.stdout)["rule"]["name"]) == (0, "students")
    mixed = stockade("explain", "-", "--set", "policy.file=other.yaml", env=user.env)
    assert mixed.returncode == 2 and "its own policy" in mixed.stderr
    done = stockade("explain", "-", stdin=json.dumps(job("", "c")), env=user.env)
    assert (done.returncode, json.loads(done.stdout)["fallback"]) == (1, "error")
    assert not [one for one in admin.process.events("policy_refusal") if "ada" in one["who"]]


def test_every_way_to_start_a_job_meets_the_policy(admin):
    example = admin.call("POST", "/v1/examples", HELLO).body["id"]
    mallory = admin.new_caller("mallory", "service")
    source = "export const f = () => 1;"
    challenge = {"kind": "stockade-challenge", "format": 1, "function": "f",
                 "cases": [{"id": "one", "args": [], "returns": 1, "args_after": []}]}
    ways = [("/v1/jobs", HELLO), ("/v1/batches", {"jobs": [HELLO]}), ("/v1/examples", HELLO),
            (f"/v1/examples/{example}/run", {}), (f"/v1/examples/{example}/run", {"source": "2"}),
            ("/v1/challenges/describe", {"source": source}),
            ("/v1/challenges/grade", {"source": source, "challenge": challenge}),
            ("/submissions", {"language_id": 71, "source_code": "1"}),
            ("/api/v2/execute",
             {"language": "python", "version": "*", "files": [{"content": "1"}]})]
    for path, body in ways:
        assert "banned" in str(mallory.call("POST", path, body).body), path
    events = [one for one in admin.process.events("policy_refusal") if one.get("rule") == "banned"]
    assert len(events) == len(ways) and all(one["audit"] for one in events)


def test_sinks_and_a_checkers_language_count(admin):
    for path, body in [("/v1/examples", {**HELLO, "cache": True}),
                       ("/v1/jobs", {**HELLO, "webhook": f"{admin.url}/never"})]:
        assert code(admin.call("POST", path, body)) == (403, "policy_forbids")
    smuggled = {**CHECKED, "checker": {"language": "c", "source": ""}}
    assert code(admin.new_caller("bob").call("POST", "/v1/jobs", smuggled)) == (
        403, "policy_undecided")


def test_a_request_can_only_strengthen_its_tier(stack, tmp_path):
    rig = Rig(stack, scheduler=False)
    (tmp_path / "a.py").write_text("print(1)")
    done = stockade("run", tmp_path / "a.py", "--tier", "container", env=rig.api.env)
    assert done.returncode != 0 and "stronger tier" in done.stderr
    stronger, plain = rig.api.submit({**HELLO, "tier": "microvm"}), rig.api.submit(HELLO)
    assert [(rig.field(one, "tier"), rig.field(one, "format")) for one in (stronger, plain)] == [
        ("microvm", "2"), ("gvisor", "1")]


def test_a_bad_file_is_refused_by_line_and_the_old_one_stays(stack):
    path = policy_in(stack, POLICY)
    api = stack.broker({"policy.file": path})
    write(path, POLICY.replace("language", "langauge"))
    assert 'line 8: the key "langauge"' in api.process.wait_event("policy_refused")["message"]
    assert b"stockade_broker_policy_refused 1" in api.call("GET", "/metrics").body
    assert api.call("POST", "/v1/explain", HELLO).body["rule"]["name"] == "staff"
    for command in (["policy", "check", path],
                    ["broker", "--redis", stack.redis_url, "--listen", "127.0.0.1:0", "--set",
                     f"policy.file={path}"]):
        done = stockade(*command)
        assert done.returncode == 2 and "line 8" in done.stderr

    write(path, "format: 1\nrules: []\n")
    wait_for(lambda: len(api.process.events("policy_loaded")) == 2, "the new policy")
    assert code(api.call("POST", "/v1/jobs", HELLO)) == (403, "policy_undecided")


@pytest.mark.parametrize("fallback", ["error", "notify", "terminate"])
def test_the_fallbacks(stack, fallback):
    admin = stack.broker({"policy.file": policy_in(stack, f"{POLICY}fallback: {fallback}\n")})
    user = admin.new_caller("eve")
    running = user.submit(HELLO)
    ScriptedWorker(stack).claim()
    waiting, bystander = user.submit(HELLO), admin.submit(HELLO)

    def stopped():
        return [bool(stack.redis.hget(f"{PREFIX}job:{one}", "stop"))
                for one in (running, waiting, bystander)]

    assert code(user.call("POST", "/v1/jobs", job("", "c"))) == (403, "policy_undecided")
    event = admin.process.wait_event("policy_refusal" if fallback == "error" else "policy_alert")
    assert (event["fallback"], event["language"]) == (fallback, "c")
    count = int(fallback != "error")
    assert f"policy_alerts_total {count}\n".encode() in admin.call("GET", "/metrics").body
    ends = fallback == "terminate"
    wait_for(lambda: stopped() == [ends, ends, False], "the caller's jobs to be stopped")


def test_a_private_stack_follows_the_policy_that_it_is_given():
    folder = ROOT / "examples/policy"
    done = stockade("explain", folder / "job.json", "--set", f"policy.file={folder}/policy.yaml")
    assert (done.returncode, json.loads(done.stdout)["rule"]["name"]) == (0, "staff")


def test_the_example_policy_is_valid():
    done = stockade("policy", "check", ROOT / "examples/policy/policy.yaml")
    assert (done.returncode, done.stdout) == (0, "valid: 3 allow, 2 forbid, fallback notify\n")
