"""A warm sandbox starts the interpreter before the job arrives. No program may notice."""

import time

import pytest

from footprint import Footprint
from stack import io_tests, job, verdicts, wait_for

ONE_WARM = {"worker.pool_max": 1}
# Each prints all that it knows of its own start. The last word is whether it was started early,
# which only the kernel's copy of its first environment still shows.
SELF_PORTRAITS = {
    "python": """import atexit, os, resource, sys, helper
atexit.register(lambda: print("STANDBY" in open("/proc/self/environ").read()))
print(__name__, __file__, sys.argv, sys.orig_argv, sys.path, sys.flags, helper.K, dict(os.environ))
print(sorted(os.listdir("/proc/self/fd")), os.getresuid(), os.getcwd(), sorted(sys.modules))
print([resource.getrlimit(which) for which in range(10)], input())
raise ValueError("end")
""",
    "javascript": """const fs = require("fs");
process.on("exit", () => console.log(
    fs.readFileSync("/proc/self/environ", "utf8").includes("standby") ? "True" : "False"));
console.log(require.main === module, process.argv, process.execArgv, require("./helper").k);
console.log(process.env, Object.keys(require.cache), process.getuid(), fs.readFileSync(0, "utf8"));
throw new Error("end");
""",
}
HELPERS = [{"name": "helper.py", "content": "K = 7"}, {"name": "helper.js", "content": "exports.k=7"}]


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
    body = job(SELF_PORTRAITS[language], language, files=HELPERS,
               tests=[{"id": name, "stdin": "line\n"} for name in "ab"])
    api.run(body)
    early, usual = run_warm(api, worker, body)["tests"]
    assert early["stdout"]["text"].endswith("True\n"), early
    assert early["stdout"]["text"].removesuffix("True\n") + "False\n" == usual["stdout"]["text"]
    assert (early["exit_code"], early["stderr"]) == (1, usual["stderr"])

    # The next sandbox waits for the same command. This job has another.
    other = run_warm(api, worker, {**body, "args": ["marked"]})["tests"][0]["stdout"]["text"]
    assert "marked" in other and other.endswith("False\n")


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
