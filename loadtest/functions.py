"""Jobs of 1,000 function tests, run in both orders, against one bubblewrap process per test."""

import random
from collections.abc import Iterator
from pathlib import Path

from baselines import bubblewrap, require_output
from figures import Figure, ratios
from rig import CORES, Api, Json, job, own_stack, require, run_accepted, seconds_for, wait_for_pool

TESTS = 1000
SOURCES = {
    "python": """def middle(values):
    return sorted(values)[len(values) // 2] + SALT
""",
    "typescript": """export function middle(values: number[]): number {
    return [...values].sort((a, b) => a - b)[values.length >> 1] + SALT;
}
""",
}
# The baseline's harness is as small as one can be: it loads no JSON library.
CALLERS = {
    "python": "print(middle([int(word) for word in input().split()]))\n",
    "typescript": "console.log(middle(require('fs').readFileSync(0, 'utf8').split(' ')"
                  ".map(Number)));\n",
}


def submission(language: str, salt: int) -> Json:
    draw = random.Random(salt)
    lists = [[draw.randrange(10**6) for _ in range(9)] for _ in range(TESTS)]
    tests = [{"args": [values], "returns": sorted(values)[4] + salt} for values in lists]
    body: Json = job(SOURCES[language].replace("SALT", str(salt)), language, function="middle",
                     tests=tests)
    return body


def baseline_rate(folder: Path, body: Json, sample: int) -> float:
    language = body["language"]
    folder.mkdir()
    sandbox = bubblewrap(language, folder)
    if language == "python":
        (folder / "main.py").write_text(body["source"] + CALLERS[language])
        command = [*sandbox, "python3", "-B", "-s", "main.py"]
    else:
        (folder / "main.ts").write_text(body["source"] + CALLERS[language])
        transpile = ["node", "/opt/stockade/transpile.js", "/job/out", "./main.ts", "./main.ts"]
        require_output([*sandbox, *transpile], "", "")
        command = [*sandbox, "node", "out/main.js"]

    def run(test: Json) -> None:
        require_output(command, " ".join(map(str, test["args"][0])), f"{test['returns']}\n")
    tests = body["tests"][:sample]
    return len(tests) / seconds_for(run, tests, CORES)


def stockade_rate(api: Api, bodies: list[Json]) -> float:
    """A test counts once, though it runs twice."""
    def run(body: Json) -> None:
        rounds = {each["round"] for each in run_accepted(api, body)["passes"]}
        require(len(rounds) == 2, "a function job did not run in both orders")
    return len(bodies) * TESTS / seconds_for(run, bodies, len(bodies))


def measure_language(language: str, quick: bool) -> Iterator[Figure]:
    turns, count = (1, CORES) if quick else (5, 4 * CORES)
    sample = (5 if quick else 80 if language == "python" else 15) * CORES
    ours, alone, theirs = [], [], []
    with own_stack() as stack:
        api = stack.whole(slots=CORES, languages=language)
        stockade_rate(api, [submission(language, 0)])
        baseline_rate(stack.folder / "warm-up", submission(language, 0), CORES)
        for turn in range(1, turns + 1):
            first, *rest = [submission(language, turn * 10000 + n) for n in range(count + 1)]
            wait_for_pool(stack)
            theirs.append(baseline_rate(stack.folder / f"turn-{turn}", first, sample))
            alone.append(stockade_rate(api, [first]))
            wait_for_pool(stack)
            ours.append(stockade_rate(api, rest))
    yield Figure(f"{language}: Stockade, {count} jobs at once", ours, "tests/s")
    yield Figure(f"{language}: Stockade, one job alone", alone, "tests/s")
    yield Figure(f"{language}: bubblewrap, a process on each core", theirs, "tests/s")
    yield Figure(f"{language}: {count} jobs / bubblewrap", ratios(ours, theirs), "x", at_least=50)
    yield Figure(f"{language}: one job / bubblewrap", ratios(alone, theirs), "x")


def measure(quick: bool) -> Iterator[Figure]:
    for language in SOURCES:
        yield from measure_language(language, quick)
