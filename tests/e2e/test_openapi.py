"""The OpenAPI file describes every native route, and real answers fit it."""

import hashlib
import io
import re

import jsonschema
import pytest

from callers import change_settings, stay_clear_of_midnight
from contract import FILE, OPERATIONS, SPEC, Contract, follow, validator
from stack import ROOMY, ROOT, io_tests, job, wait_for
from wire import events

MIB = 1 << 20
NO_ID = "0" * 64
DOUBLE = job("print(int(input()) * 2)", tests=io_tests(("21", "42")))
CHECKER = {"language": "python", "source": "raise SystemExit(42)", "limits": ROOMY}
ROOMY_CPU = {"cpu_ms": 30000}
STRANDED = job("fn main() {}", "rust")  # No worker here offers it.


def native_routes():
    """Maps each route to who may call it."""
    table = (ROOT / "broker" / "routes.c").read_text().partition("{0},")[0]
    rows = re.findall(r'\{"([A-Z]+)",\s*"([^"]+)",\s*(\w+)', table)
    assert len(rows) == len(re.findall(r"\.handle\b", table))
    return {(method, path): allowed for method, path, allowed in rows
            if path.startswith("/v1/") or path in ("/healthz", "/readyz", "/metrics")}


def allowed(operation):
    return native_routes()[operation[0], re.sub(r"{\w+}", "*", operation[1])]


def test_the_file_and_the_table_of_routes_agree():
    described = {(method, re.sub(r"{\w+}", "*", path)) for method, path in OPERATIONS}
    assert described == set(native_routes())
    for operation, details in OPERATIONS.items():
        security = {"ALLOW_OPEN": [], "ALLOW_CALLERS": [{"key": []}, {}]}
        assert details.get("security") == security.get(allowed(operation)), operation


def test_the_file_has_every_verdict_and_every_end_of_a_pass():
    source, schemas = (ROOT / "core" / "verdict.c").read_text(), SPEC["components"]["schemas"]
    for prefix, schema in [("VERDICT", schemas["Verdict"]),
                           ("ENDED", schemas["Pass"]["properties"]["ended"])]:
        names = re.findall(rf'\[{prefix}_(?!NONE)\w+\] = "(\w+)"', source)
        assert set(schema["enum"]) == {*names, None}


def test_the_schemas_are_valid_and_refuse_a_wrong_job():
    for schema in SPEC["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
    judge = validator({"$ref": "#/components/schemas/Job"})
    assert judge.is_valid(DOUBLE)
    for wrong in [{"sauce": ""}, {"source": 1}, {"tests": []}, {"limits": {"cpu_ms": 0}}]:
        assert not judge.is_valid({**DOUBLE, **wrong}), wrong


def tour_jobs(contract, admin, user):
    call = contract.call
    once = {"Idempotency-Key": "once"}
    job_id = user.call("POST", "/v1/jobs", DOUBLE, once).body["id"]
    user.result(job_id)
    assert call(user, 200, "POST", "/v1/jobs?wait=1", DOUBLE, once)["verdict"] == "accepted"
    call(user, 409, "POST", "/v1/jobs", STRANDED, once)
    call(user, 413, "POST", "/v1/jobs", job("#" * 300000))
    call(user, 404, "POST", "/v1/jobs", job("", suite=NO_ID))
    call(admin.with_key(None), 403, "POST", "/v1/jobs",
         {"language": "python", "source": "", "checker": CHECKER})
    call(admin.new_caller("spent", overrides={"daily": 0}), 429, "POST", "/v1/jobs", DOUBLE)

    path = "/v1/jobs/{id}/events"
    kinds = OPERATIONS["GET", path]["responses"]["200"]["content"]["text/event-stream"]["x-events"]
    stream = list(events(io.BytesIO(call(user, 200, "GET", path.format(id=job_id)))))
    assert {name for name, _ in stream} == {"state", "test", "done"}
    for name, data in stream:
        contract.check(kinds[name], data)

    waiting = call(user, 202, "POST", "/v1/jobs", STRANDED)["id"]
    call(user, 422, "GET", f"/v1/jobs/{waiting}?wait=soon")
    call(user, 200, "DELETE", f"/v1/jobs/{waiting}")
    batch = call(user, 202, "POST", "/v1/batches", {"jobs": [STRANDED, job("", "cobol")]})
    assert call(user, 200, "GET", f"/v1/batches/{batch['id']}")["counts"]["refused"] == 1


def tour_results(contract, admin, user):
    def run(request):
        job_id = user.submit(request)
        user.result(job_id)
        return contract.call(user, 200, "GET", f"/v1/jobs/{job_id}")

    assert not run(job("let = (", "typescript"))["compile"]["ok"]
    crashed = run(job("import os; os.write(1, b'\\xff'); os.abort()"))["tests"][0]
    assert crashed["signal"] and crashed["stdout"]["base64"]
    called = run(job("def f(a):\n    a.append(1 / a[0])", function="f", tests=[
        {"args": [[1]], "returns": None}, {"args": [[0]], "throws": True}]))
    assert [sorted(test["outcome"]) for test in called["tests"]] == [
        ["args_after", "returns"], ["throws"]]


def tour_storage(contract, admin, user):
    call = contract.call
    blob = call(admin, 200, "POST", "/v1/blobs", b"21\n")["id"]
    large = f"/v1/blobs?sha256={hashlib.sha256(bytes(3 * MIB)).hexdigest()}&size={3 * MIB}"
    assert not call(admin, 200, "POST", f"{large}&offset=0", bytes(MIB))["complete"]
    call(admin, 409, "POST", f"{large}&offset={2 * MIB}", bytes(MIB))
    call(admin, 422, "POST", "/v1/blobs", b"")
    call(admin, 200, "GET", f"/v1/blobs/{blob}")
    assert call(admin, 200, "GET", f"/v1/blobs/{blob}/chunks/0") == b"21\n"
    assert call(admin, 200, "GET", "/v1/blobs")["blobs"]

    suite = call(admin, 201, "POST", "/v1/suites", {
        "shared_with": ["signed_in"], "limits": ROOMY, "checker": CHECKER,
        "groups": [{"name": "all", "points": 2.5, "scoring": "each"}],
        "tests": [{"stdin_blob": blob, "expected_base64": "/w==", "group": "all"},
                  {"stdin": "1", "group": "all", "hidden": True, "checker_args": ["x"]}]})["id"]
    call(admin, 200, "GET", f"/v1/suites/{suite}")
    assert call(admin, 200, "GET", "/v1/suites")["suites"]
    job_id = user.submit({"language": "python", "source": "print(1)", "suite": suite})
    user.result(job_id)
    assert "stdout" not in call(user, 200, "GET", f"/v1/jobs/{job_id}")["tests"][1]
    assert call(admin, 200, "GET", f"/v1/jobs/{job_id}")["tests"][1]["hidden"]
    call(admin, 204, "DELETE", f"/v1/suites/{suite}")
    call(admin, 204, "DELETE", f"/v1/blobs/{blob}")


def tour_examples(contract, admin, user):
    call = contract.call
    made = call(admin, 201, "POST", "/v1/examples", {**DOUBLE, "name": "double", "cache": True})
    path = f"/v1/examples/{made['id']}"
    assert call(admin, 422, "POST", "/v1/examples", job("1 / 0"))["result"]
    assert call(user, 200, "POST", f"{path}/run")["cached"]
    call(user, 202, "POST", f"{path}/run?wait=0", STRANDED)
    call(admin, 200, "POST", f"{path}/recheck")
    assert call(admin, 200, "GET", "/v1/examples?offset=0")["examples"]
    call(admin, 200, "GET", path)
    call(admin, 200, "DELETE", path)


def tour_callers(contract, admin, user):
    call = contract.call
    key = call(admin, 201, "POST", "/v1/keys",
               {"name": "ci", "kind": "service", "expires_in_s": 9999})
    for caller in (user, admin.with_key(key["key"]), admin.with_key(None)):
        call(caller, 200, "GET", "/v1/me")
    call(admin, 200, "PATCH", f"/v1/keys/{key['id']}", {"overrides": {"tests": 5, "retain": None}})
    call(admin, 200, "DELETE", f"/v1/keys/{key['id']}")
    call(admin, 200, "GET", "/v1/keys")
    call(admin, 200, "PATCH", "/v1/settings",
         {"anonymous": {"enabled": True}, "user": {"daily": None}})
    call(admin, 200, "GET", "/v1/settings")


def tour_policy(contract, admin, user):
    call = contract.call
    assert call(admin, 200, "POST", "/v1/explain", {**DOUBLE, "checker": CHECKER})["manifest"]
    assert call(user, 200, "POST", "/v1/explain", {**DOUBLE, "tier": "container"})["refusal"]
    episode = call(user, 201, "POST", "/v1/episodes", {"languages": ["python"]})
    call(user.with_key(episode["token"]), 403, "POST", "/v1/episodes", {})
    call(user, 200, "GET", f"/v1/episodes/{episode['id']}")
    call(user, 200, "DELETE", f"/v1/episodes/{episode['id']}")


def drain(contract, admin, method):
    worker = contract.call(admin, 200, "GET", "/v1/stats?range=total")["workers"][0]["id"]
    contract.call(admin, 200, method, f"/v1/workers/{worker}/drain")


def tour_challenges(contract, admin, user):
    def finish(name):
        path = f"/v1/challenges/{name}"

        def answer():
            reply = admin.call("POST", path, requests[name], {"Idempotency-Key": name})
            contract.check_reply(("POST", path), reply)
            return reply.status != 202 and reply
        reply = wait_for(answer, name, 600)
        assert reply.status == 200, reply.body
        return reply.body

    source = "export function f(n: number) { return n > 0 ? n : Date.now() * 0; }"
    challenge = {"kind": "stockade-challenge", "format": 1, "function": "f", "limits": ROOMY_CPU,
                 "cases": [{"id": "five", "args": [5], "returns": 5, "args_after": [5]}]}
    requests = {"describe": {"source": source},
                "make": {"source": source, "cases": 2, "suggestions": [["text"]],
                         "limits": ROOMY_CPU},
                "grade": {"source": "export const f = () => 0;", "challenge": challenge},
                "mutate": {"source": "export function f(n: number) { return n > 0 ? n : n; }",
                           "challenge": challenge, "mutants": 2}}
    drain(contract, admin, "POST")
    for name, request in requests.items():
        contract.call(admin, 202, "POST", f"/v1/challenges/{name}?wait=0", request,
                      {"Idempotency-Key": name})
    drain(contract, admin, "DELETE")
    assert finish("describe")["flags"] and finish("make")["rejected"]
    assert finish("grade")["smallest_failure"] and finish("mutate")["survived"]


def tour_fleet(contract, admin, user):
    call = contract.call
    stay_clear_of_midnight()
    user.run(DOUBLE)  # The list of callers is today's.
    assert {one["workers"] for one in call(user, 200, "GET", "/v1/languages")} == {0, 1}
    stats = call(admin, 200, "GET", "/v1/stats")
    assert stats["callers"] and stats["open_jobs"] and stats["recent_jobs"]
    call(admin, 422, "GET", "/v1/stats?range=year")
    call(admin, 200, "GET", "/metrics")
    call(user, 200, "GET", "/healthz")
    call(user, 200, "GET", "/readyz")


def tour_datasets(contract, admin, user):
    call = contract.call
    for status in (201, 200):
        call(admin, status, "POST", "/v1/datasets",
             {"name": "words", "label": "public", "callers": ["user"]})
    assert call(user, 200, "GET", "/v1/datasets")["datasets"]
    waiting = call(user, 202, "POST", "/v1/jobs", job("", datasets=["words"]))
    call(user, 200, "DELETE", f"/v1/jobs/{waiting['id']}")
    call(admin, 204, "DELETE", "/v1/datasets/words")
    observed = user.run(job("", observe=True))
    assert call(user, 200, "GET", f"/v1/jobs/{observed['id']}")["tests"][0]["effects"]["files"]


def tour_refusals(contract, admin, user):
    """Each operation, with each of the faults that apply to it."""
    for operation, details in OPERATIONS.items():
        method, target = operation[0], operation[1].replace("{number}", "0")
        target = re.sub(r"{\w+}", NO_ID, target)
        takes_json = "application/json" in follow(details.get("requestBody", {})).get("content", {})
        body = {} if takes_json else None
        contract.call(admin, 431, method, target, body, {"X-Padding": "x" * 40000})
        if allowed(operation) != "ALLOW_OPEN":
            contract.call(admin.with_key("wrong"), 401, method, target, body)
        if allowed(operation) in ("ALLOW_ADMIN", "ALLOW_PUBLISHERS"):
            contract.call(user, 403, method, target, body)
        if NO_ID in target:
            contract.call(admin, 404, method, target, body)
        if takes_json:
            contract.call(admin, 400, method, target, b"{")
        if takes_json and NO_ID not in target:
            contract.call(admin, 422, method, target, {"unknown": 1})


@pytest.fixture(scope="module")
def admin(module_stack):
    made = module_stack.whole({"examples.check_wait_s": 110, "queue.lease_ms": 120_000,
                               "scheduler.no_worker_s": 3600}, languages="python,typescript")
    change_settings(made, anonymous={"enabled": True})
    wait_for(lambda: made.call("GET", "/readyz").status == 200, "a worker")
    return made


def test_the_broker_serves_the_file_to_any_page(admin):
    reply = admin.with_key(None).call("GET", "/openapi.yaml")
    assert (reply.status, reply.body) == (200, FILE.read_bytes())
    assert reply.headers["Content-Type"] == "application/yaml"
    assert reply.headers["Access-Control-Allow-Origin"] == "*"


def test_real_successes_and_errors_of_every_operation_fit(admin):
    contract, user = Contract(), admin.new_caller("reader")
    for tour in (tour_datasets,
                 tour_jobs, tour_results, tour_storage, tour_examples, tour_callers, tour_refusals,
                 tour_policy, tour_fleet, tour_challenges):
        tour(contract, admin, user)
    for operation, details in OPERATIONS.items():
        successes = {int(status) for status in details["responses"] if status.startswith("2")}
        assert successes < contract.seen[operation], operation


def test_the_answers_without_redis_fit(stack):
    admin, contract = stack.broker(), Contract()
    stack.redis_process.stop()
    contract.call(admin, 503, "GET", "/readyz")
    contract.call(admin, 503, "POST", "/v1/jobs", DOUBLE)
