"""A warm sandbox starts the interpreter before the job arrives. No program may notice."""

import time

import pytest

from footprint import Footprint
from stack import io_tests, job, verdicts, wait_for

ONE_WARM = {"worker.pool_max": 1}
# Each prints all that it knows of its own start. The last word is whether it was started early,
# which only the kernel's copy of its first environment still shows.
SELF_PORTRAITS = {
    "python": """import atexit, os, resource, sys
atexit.register(lambda: print("STANDBY" in open("/proc/self/environ").read()))
print(__name__, __file__, sys.argv, sys.orig_argv, sys.path, sys.flags, dict(os.environ))
print(sorted(os.listdir("/proc/self/fd")), os.getresuid(), os.getcwd(), sorted(sys.modules))
print([resource.getrlimit(which) for which in range(10)], input())
raise ValueError("end")
""",
    "javascript": """const fs = require("fs");
process.on("exit", () => console.log(
    fs.readFileSync("/proc/self/environ", "utf8").includes("standby") ? "True" : "False"));
console.log(require.main === module, process.argv, process.execArgv);
console.log(process.env, Object.keys(require.cache), process.getuid(), fs.readFileSync(0, "utf8"));
throw new Error("end");
""",
}


@pytest.fixture(scope="module")
def api(module_stack):
    module_stack.scheduler()
    return module_stack.broker()


def run_warm(api, worker, body):
    wait_for(Footprint(worker).frozen, "a warm sandbox")
    return api.run(body)


@pytest.mark.parametrize("language", SELF_PORTRAITS)
def test_a_test_started_early_is_like_the_next_one(api, start_worker, language):
    worker = start_worker(ONE_WARM, languages=language)
    body = job(SELF_PORTRAITS[language], language,
               tests=[{"id": name, "stdin": "line\n"} for name in "ab"])
    api.run(body)
    early, usual = run_warm(api, worker, body)["tests"]
    assert early["stdout"]["text"].endswith("True\n"), early
    assert early["stdout"]["text"].removesuffix("True\n") + "False\n" == usual["stdout"]["text"]
    assert (early["exit_code"], early["stderr"]) == (1, usual["stderr"])

    # The next sandbox waits for the same command. This job has another.
    other = run_warm(api, worker, {**body, "args": ["marked"]})["tests"][0]["stdout"]["text"]
    assert "marked" in other and other.endswith("False\n")


@pytest.mark.parametrize("language, source, name, content", [
    ("python", "", "sitecustomize.py", "print(7)"),
    ("javascript", "console.log(typeof require == 'undefined' ? 7 : 0)", "package.json",
     '{"type": "module"}'),
], ids=["python", "javascript"])
def test_files_that_an_interpreter_reads_as_it_starts_are_read(api, start_worker, language, source,
                                                               name, content):
    worker = start_worker(ONE_WARM, languages=language)
    api.run(job("", language))
    body = job(source, language, files=[{"name": name, "content": content}],
               tests=io_tests(("", "7\n")))
    assert verdicts(run_warm(api, worker, body)) == ["accepted"]


def test_a_node_started_early_can_start_threads(api, start_worker):
    worker = start_worker(ONE_WARM, languages="javascript")
    api.run(job("", "javascript"))
    source = """const threads = require("worker_threads");
if (threads.isMainThread) new threads.Worker(__filename);
else console.log(require("fs").readFileSync("/proc/self/environ").includes("standby"));
"""
    result = run_warm(api, worker, job(source, "javascript", tests=io_tests(("", "true\n"))))
    assert verdicts(result) == ["accepted"], result


def test_nodes_clocks_do_not_show_the_wait(api, start_worker):
    worker = start_worker(ONE_WARM, languages="javascript")
    body = job("console.log(performance.now(), process.uptime() * 1000, "
               "Date.now() - performance.timeOrigin, "
               "require('fs').readFileSync('/proc/uptime', 'utf8').split(' ')[0] * 1000)",
               "javascript")
    api.run(body)
    wait_for(Footprint(worker).frozen, "a warm sandbox")
    time.sleep(2)  # The wait that must not show.
    *own_ms, sandbox_ms = map(float, api.run(body)["tests"][0]["stdout"]["text"].split())
    assert sandbox_ms - max(own_ms) >= 1900


def test_the_interpreters_memory_is_no_gift(api, start_worker):
    worker = start_worker(ONE_WARM, languages="javascript")
    source = "Buffer.alloc(Number(require('fs').readFileSync(0)) << 20, 1)"

    def verdict(megabytes):
        body = job(source, "javascript", {"memory_mb": 64}, tests=io_tests((str(megabytes), "")))
        return verdicts(run_warm(api, worker, body))[0]
    api.run(job("", "javascript", {"memory_mb": 64}))
    # The limit, the language's overhead_mb and the slack are 137 MiB, and Node itself needs some.
    assert (verdict(60), verdict(134)) == ("accepted", "memory_limit")
