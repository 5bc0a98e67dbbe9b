"""Node starts from a snapshot that was saved when the image was built, and must lack nothing."""

import json

import pytest

from stack import io_tests, job, verdicts

# Prints the shape of all that a program can reach, in this process and in a Node started plainly.
PORTRAIT = """const { builtinModules } = require("module");
const lines = [], seen = new Set();
function walk(path, value, depth) {
    if (Object(value) !== value || seen.has(value) || depth == 0) return;
    seen.add(value);
    for (const key of Reflect.ownKeys(value)) {
        const own = Object.getOwnPropertyDescriptor(value, key), name = `${path}.${String(key)}`;
        if (/^(process.(moduleLoadList|execArgv|argv|mainModule)|inspector.*createTask)/.test(name))
            continue;
        lines.push([name, typeof own.value, !!own.get, own.enumerable, own.writable].join());
        walk(name, own.value, depth - 1);
    }
}
walk("globalThis", globalThis, 4);
for (const name of builtinModules.filter((name) => !/^_|module|repl|trace_events/.test(name)))
    walk(name, require(name), 3);
lines.push(JSON.stringify([process.env, process.cwd(), Error.stackTraceLimit, String(new Date(0)),
    process.eventNames().map((name) => [name, process.listenerCount(name)]),
    require("v8").getHeapStatistics().heap_size_limit]));
if (process.argv[2]) {
    require("fs").writeFileSync(process.argv[2], JSON.stringify(lines));
} else {
    const flags = process.execArgv.filter((flag) => !flag.startsWith("--snapshot-blob"));
    require("child_process").execFileSync(process.execPath, [...flags, process.argv[1], "/tmp/a"]);
    const plain = JSON.parse(require("fs").readFileSync("/tmp/a", "utf8"));
    const without = (all, some) => all.filter((line) => !some.has(line));
    console.log(JSON.stringify({snapshot: flags.length < process.execArgv.length,
        many: lines.length > 5000, added: without(lines, new Set(plain)),
        lost: without(plain, new Set(lines))}));
}
"""
OFFSPRING = """const threads = require("worker_threads");
if (!threads.isMainThread) threads.parentPort.postMessage(3);
else if (process.send) process.send(4, () => process.disconnect());
else new threads.Worker(__filename).on("message", (a) =>
    require("child_process").fork(__filename).on("message", (b) => console.log(a + b)));
"""
CHANCE = """console.log(Math.random(), require("crypto").randomUUID(), performance.timeOrigin);
console.error(Date.now() - performance.timeOrigin < 60000 && process.uptime() < 60);
"""
ROOMY = {"cpu_ms": 10000, "wall_ms": 30000, "memory_mb": 300}


@pytest.mark.parametrize("language", ["javascript", "typescript"])
def test_it_is_like_a_node_that_started_plainly(api, language):
    test = api.run(job(PORTRAIT, language, limits=ROOMY))["tests"][0]
    assert test["verdict"] == "ok", test
    assert json.loads(test["stdout"]["text"]) == {
        "snapshot": True, "many": True, "added": [], "lost": []}


def test_threads_and_children_start(api):
    result = api.run(job(OFFSPRING, "javascript", limits=ROOMY, tests=io_tests(("", "7\n"))))
    assert verdicts(result) == ["accepted"], result


def test_no_seed_or_clock_comes_from_the_snapshot(api):
    tests = api.run(job(CHANCE, "javascript", tests=[{"id": name} for name in "abc"]))["tests"]
    for drawn in zip(*(test["stdout"]["text"].split() for test in tests), strict=True):
        assert len(set(drawn)) == 3, drawn
    assert [test["stderr"]["text"] for test in tests] == ["true\n"] * 3
