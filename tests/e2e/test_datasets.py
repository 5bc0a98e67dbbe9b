"""Data sets, labels and observed effects, through a whole stack."""
import http.client
import json
import os
import socket
import stat

import pytest

from stack import PATIENCE, ROOMY, io_tests, job, stockade, verdicts, wait_for

MARKER = "marker-5f0c9e1d7b"
READ_SECRET = "secret = open('/stockade/data/payroll/secret.txt').read()\n"
SPILL = READ_SECRET + """import sys
print(secret, flush=True)
try:
    open('/tmp/' + secret)
except OSError:
    sys.exit(secret)
"""
CLEARED = {"clearance": True}


def register(admin, name, label, *callers):
    reply = admin.call("POST", "/v1/datasets", {"name": name, "label": label, "callers": callers})
    assert reply.status in (200, 201), reply.body


def key_path(admin, name):
    keys = admin.call("GET", "/v1/keys").body["keys"]
    return "/v1/keys/" + next(key["id"] for key in keys if key["name"] == name)


def refusal(reply):
    return reply.status, reply.body["error"].get("field")


@pytest.fixture(scope="module")
def store(module_stack):
    root = module_stack.folder / "datasets"
    for name, text in {"public/words/list.txt": "apple", "public/other/list.txt": "pear",
                       "classified/payroll/secret.txt": MARKER,
                       "classified/mislabelled/secret.txt": MARKER}.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
        (root / name).parent.chmod(0o777)
        (root / name).chmod(0o666)
    return root


@pytest.fixture(scope="module")
def admin(module_stack, store):
    made = module_stack.whole({"worker.datasets": store, "queue.lease_ms": 120_000,
                               "scheduler.no_worker_s": 3600,
                               "webhooks.allowed_hosts": "127.0.0.1", "webhooks.secret": "s" * 16})
    for name in ("words", "other", "mislabelled", "absent"):
        register(made, name, "public", "user", "admin")
    register(made, "payroll", "classified", "user", "admin")
    return made


@pytest.fixture(scope="module")
def user(admin):
    return admin.new_caller("user")


def test_a_job_sees_only_the_sets_that_it_names_and_cannot_change_them(user, store):
    source = """import os
print(os.listdir('/stockade/data'), open('/stockade/data/words/list.txt').read())
for path in ('words/list.txt', 'words/new', 'new'):
    try:
        open('/stockade/data/' + path, 'w')
    except OSError:
        print('refused')
"""
    result = user.run(job(source, datasets=["words"]))
    assert result["tests"][0]["stdout"]["text"] == "['words'] apple\n" + "refused\n" * 3
    assert (result["label"], result["datasets"]) == ("public", ["words"])
    assert "effects" not in result["tests"][0]
    assert (store / "public/words/list.txt").read_text() == "apple"
    plain = user.run(job("import os; print(os.path.exists('/stockade/data'))"))
    assert plain["tests"][0]["stdout"]["text"] == "False\n"
    assert "label" not in plain


def test_a_second_pass_waits_for_a_worker_with_the_set(stack, store):
    stack.settings.update({"queue.lease_ms": 120_000, "scheduler.no_worker_s": 3600})
    stack.scheduler()
    admin = stack.broker()
    register(admin, "words", "public", "admin")
    holder = stack.worker({"worker.datasets": store})
    source = "import time; time.sleep(600)"
    job_id = admin.submit(job(source, datasets=["words"], limits={"wall_ms": 600_000}))
    wait_for(lambda: admin.get(job_id)["state"] == "running", "the first pass")
    stack.worker()
    holder.stop()
    wait_for(lambda: "with the data sets words" in (admin.get(job_id)["message"] or ""),
             "the job to wait again")
    assert len(admin.get(job_id)["passes"]) == 1


def test_a_checker_gets_no_data_set(user):
    checker = "import os, sys; sys.exit(43 if os.path.exists('/stockade/data') else 42)"
    result = user.run(job("open('/stockade/data/words/list.txt')", datasets=["words"],
                          tests=io_tests(("", "")),
                          checker={"language": "python", "source": checker}))
    assert verdicts(result) == ["accepted"]


def test_links_devices_pipes_and_sockets_in_a_set_lead_nowhere(user, store):
    folder = store / "public/other"
    (folder / "absolute").symlink_to(store / "classified/payroll/secret.txt")
    (folder / "relative").symlink_to("../../classified/payroll/secret.txt")
    (folder / "inside").symlink_to("list.txt")
    os.mkfifo(folder / "pipe")
    os.mknod(folder / "device", stat.S_IFCHR, os.stat("/dev/zero").st_rdev)
    source = """import os, socket
os.chdir('/stockade/data/other')
for name in ('inside', 'absolute', 'relative', 'pipe', 'device', 'socket'):
    try:
        if name == 'socket':
            socket.socket(socket.AF_UNIX).connect(name)
        else:
            os.open(name, os.O_RDONLY | os.O_NONBLOCK)
        print(name)
    except OSError:
        pass
"""
    with socket.socket(socket.AF_UNIX) as canary:
        canary.bind(str(folder / "socket"))
        canary.listen()
        for name in ("pipe", "device", "socket"):
            (folder / name).chmod(0o666)
        result = user.run(job(source, datasets=["other"]))
    assert (result["verdict"], result["tests"][0]["stdout"]["text"]) == ("ok", "inside\n")


@pytest.mark.parametrize("names", [["../words"], ["Words"], [""], ["words", "words"], "words",
                                   [f"set{n}" for n in range(17)]], ids=str)
def test_a_bad_list_of_names_is_refused(user, names):
    reply = user.call("POST", "/v1/jobs", job("", datasets=names))
    assert reply.status == 422 and "datasets" in reply.body["error"]["field"]


def test_the_register_decides_who_may_name_a_set(admin, user):
    chosen = admin.new_caller("chosen")
    callers = "key:" + key_path(admin, "chosen").split("/")[-1]
    added = stockade("dataset", "add", "private", "public", callers, env=admin.env)
    assert (added.returncode, added.stdout) == (0, f"private  public  {callers}\n"), added.stderr
    assert "private  public\n" in stockade("dataset", "list", env=chosen.env).stdout
    assert "private" not in stockade("dataset", "list", env=user.env).stdout
    asked = job("", datasets=["private"])
    assert refusal(user.call("POST", "/v1/jobs", asked)) == (404, "datasets")
    assert chosen.call("POST", "/v1/jobs", asked).status == 202
    assert stockade("dataset", "remove", "private", env=user.env).returncode != 0
    assert stockade("dataset", "remove", "private", env=admin.env).returncode == 0
    assert refusal(chosen.call("POST", "/v1/jobs", asked)) == (404, "datasets")


@pytest.mark.parametrize("name", ["absent", "mislabelled"])
def test_no_worker_takes_a_set_that_it_lacks_or_holds_as_classified(user, name):
    waiting = user.submit(job("", datasets=[name]))
    assert user.run(job(""))["verdict"] == "ok"  # It was sent later.
    result = user.get(waiting)
    assert result["state"] == "queued"
    assert f"with the data sets {name}" in result["message"]


def test_clearance_belongs_to_a_key_and_not_to_a_kind(admin):
    reply = admin.call("PATCH", "/v1/settings", {"anonymous": CLEARED})
    assert refusal(reply) == (422, "anonymous.clearance")


def test_a_classified_marker_reaches_only_its_cleared_caller(admin, user, module_stack):
    cleared = admin.new_caller("cleared", "admin", overrides=CLEARED)
    spill = job(SPILL, datasets=["words", "payroll"], observe=True)
    once = {"Idempotency-Key": "spill"}
    job_id = cleared.call("POST", "/v1/jobs", spill, once).body["id"]
    result = cleared.result(job_id)
    run = result["tests"][0]
    assert result["label"] == "classified"
    assert all(MARKER in json.dumps(run[part]) for part in ("stdout", "stderr", "effects"))
    assert run["effects"]["files"][0] == {"path": "/stockade/data/payroll/secret.txt",
                                          "access": "read", "label": "classified", "error": None}
    batch = cleared.call("POST", "/v1/batches", {"jobs": [spill]}).body
    cleared.result(batch["jobs"][0]["id"])
    batch_path = f"/v1/batches/{batch['id']}"
    assert cleared.call("GET", batch_path).body["jobs"][0]["verdict"] == "runtime_error"
    seen = []

    def expect(caller, status, *request):
        reply = caller.call(*request)
        seen.append(repr(reply.body) + str(reply.headers))
        assert reply.status == status, (request, reply.body)
        return reply.body

    token = "-".join(job_id[a:b] for a, b in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))
    reads = [("GET", f"/v1/jobs/{job_id}"), ("GET", f"/v1/jobs/{job_id}/events"),
             ("DELETE", f"/v1/jobs/{job_id}"), ("GET", f"/submissions/{token}?fields=*")]
    for caller, status in ((admin, 403), (user, 404)):
        expect(caller, 403, "POST", "/v1/jobs", spill)
        for read in reads:
            expect(caller, status, *read)
    assert expect(admin, 200, "GET", batch_path)["jobs"][0]["verdict"] is None
    assert job_id not in json.dumps(expect(admin, 200, "GET", "/v1/stats")["recent_jobs"])
    expect(admin, 200, "GET", "/metrics")
    hooked = {**spill, "webhook": f"{admin.url}/hook"}
    assert expect(cleared, 403, "POST", "/v1/jobs", hooked)["error"]["field"] == "webhook"
    quiet = job(READ_SECRET + "print(secret)", datasets=["payroll"])
    expect(cleared, 403, "POST", "/v1/examples", {**quiet, "cache": True})
    assert expect(cleared, 200, "GET", "/v1/examples")["examples"] == []

    assert admin.call("PATCH", key_path(admin, "cleared"),
                      {"overrides": {"clearance": None}}).status == 200
    for read in reads:
        expect(cleared, 403, *read)
    expect(cleared, 403, "POST", "/v1/jobs?wait=1", spill, once)

    assert not [text for text in seen if MARKER in text]
    logs = "".join(process.text() for process in module_stack.processes)
    assert job_id in logs and MARKER not in logs
    assert not [line for line in logs.splitlines() if job_id in line and "runtime_error" in line]
    readers = {b"string": module_stack.redis.get, b"hash": module_stack.redis.hgetall,
               b"list": lambda key: module_stack.redis.lrange(key, 0, -1)}
    holders = {key.decode().split(":")[-1] for key in module_stack.redis.scan_iter()
               if MARKER in repr(readers.get(module_stack.redis.type(key), str)(key))}
    assert holders == {"evidence"}


def test_an_open_stream_ends_when_clearance_is_withdrawn(admin):
    register(admin, "elsewhere", "classified", "user")
    reader = admin.new_caller("reader", overrides=CLEARED)
    job_id = reader.submit(job("", datasets=["elsewhere"]))
    connection = http.client.HTTPConnection("127.0.0.1", admin.port, timeout=PATIENCE)
    connection.request("GET", f"/v1/jobs/{job_id}/events",
                       headers={"Authorization": f"Bearer {reader.key}"})
    stream = connection.getresponse()
    assert stream.status == 200
    admin.call("PATCH", key_path(admin, "reader"), {"overrides": {"clearance": False}})
    admin.call("DELETE", f"/v1/jobs/{job_id}")
    text = stream.read().decode()
    connection.close()
    assert '"classified"' in text and "cancelled" not in text


def test_each_test_lists_its_own_files_programs_and_network_attempts(user):
    source = """import os, socket, subprocess, sys
word, port = input().split()
open(word, 'w')
os.open('../words/./list.txt', os.O_RDONLY, dir_fd=os.open('/stockade/data/words', os.O_RDONLY))
subprocess.run([sys.executable, '-c', repr(word)])
socket.socket().connect_ex(('127.0.0.1', int(port)))
"""
    with socket.create_server(("127.0.0.1", 0)) as canary:
        port = canary.getsockname()[1]
        result = user.run(job(source, datasets=["words"], observe=True,
                              tests=io_tests((f"one {port}", ""), (f"two {port}", ""))))
    assert verdicts(result) == ["accepted"] * 2
    for word, test in zip(("one", "two"), result["tests"]):
        effects = test["effects"]
        files = [(each["path"], each["access"], each["label"]) for each in effects["files"]]
        assert ("/stockade/data/words/list.txt", "read", "public") in files
        assert [each for each in files if each[1] == "write" and each[0].startswith("/work")] == [
            (f"/work/{word}", "write", "job")]
        assert len(effects["programs"]) == 2
        assert effects["programs"][1]["args"][1:] == ["-c", repr(word)]
        assert [(each["call"], each["address"]) for each in effects["network"]] == [
            ("connect", f"127.0.0.1:{port}")]
        assert effects["omitted"] == 0


def test_a_flood_is_cut_and_hides_no_data_set(user):
    source = """for n in range(400):
    open(f'/tmp/{n:0200}', 'w').close()
open('/stockade/data/words/list.txt')
"""
    effects = user.run(job(source, datasets=["words"], observe=True))["tests"][0]["effects"]
    assert effects["omitted"] > 300 and len(json.dumps(effects)) < 80 * 1024
    assert effects["files"][0]["path"] == "/stockade/data/words/list.txt"


def test_an_event_too_long_to_read_is_counted_as_omitted(user):
    source = """import os, subprocess, sys
subprocess.run([sys.executable, '-c', '', 'a' * 20000])
for _ in range(70):
    os.mkdir('d' * 250)
    os.chdir('d' * 250)
open('/stockade/data/words/list.txt')
"""
    test = user.run(job(source, datasets=["words"], observe=True))["tests"][0]
    assert test["verdict"] == "ok", test["stderr"]
    assert test["effects"]["omitted"] >= 1
    assert test["effects"]["programs"][-1]["args"][-1] == "a" * 256
    assert not [each for each in test["effects"]["files"] if each["path"].startswith("/work/ddd")]


def test_hidden_tests_show_a_stranger_no_effects(admin, user):
    tests = [{"id": "hidden", "stdin": "answer42", "expected": "", "hidden": True},
             {"id": "shown", "stdin": "plain", "expected": ""}]
    suite = admin.call("POST", "/v1/suites",
                       {"tests": tests, "limits": ROOMY, "shared_with": ["everyone"]}).body["id"]
    result = user.run({"language": "python", "source": "open(input(), 'w')", "suite": suite,
                       "observe": True})
    assert verdicts(result) == ["accepted"] * 2
    assert "answer42" not in json.dumps(result) and "effects" not in result["tests"][1]
    assert "/work/answer42" in json.dumps(admin.get(result["id"]))


def test_run_takes_data_sets_and_prints_effects(user, module_stack, tmp_path):
    (tmp_path / "a.py").write_text("print(open('/stockade/data/words/list.txt').read())")
    done = stockade("run", tmp_path / "a.py", "--datasets", "words", "--observe", "--cpu-ms", 10000,
                    "--wall-ms", 40000, env=user.env)
    assert (done.returncode, done.stdout) == (0, "apple\n"), done.stderr
    assert 'observed files: {"path":"/stockade/data/words/list.txt"' in done.stderr
    scratch = module_stack.workers[0].data_dir / "sandbox"
    wait_for(lambda: not list(scratch.glob("*/places")), "the pass's folder to go")


def test_a_worker_refuses_a_link_as_a_data_set(stack, store):
    root = stack.folder / "datasets"
    (root / "public").mkdir(parents=True)
    (root / "public/alias").symlink_to(store / "classified/payroll")
    worker = stack.worker({"worker.datasets": root}, ready=False)
    wait_for(lambda: "must be a folder, and not a link" in worker.text(), "the refusal")
    assert not worker.events("ready")
