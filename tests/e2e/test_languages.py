"""Ordinary programs in every language, and the traps of each runtime."""


import pytest

from stack import io_tests, job, verdicts

LIMITS = {"cpu_ms": 20000, "wall_ms": 60000}


def run(api, language, source, files=None, limits=None, **fields):
    named = [{"name": name, "content": content} for name, content in (files or {}).items()]
    if named:
        fields["files"] = named
    request = job(source, language, {**LIMITS, **(limits or {})}, **fields)
    if source is None:
        del request["source"]
    return api.run(request)


def output(api, language, source, files=None, **fields):
    result = run(api, language, source, files, **fields)
    assert result["verdict"] == "ok", result
    return result["tests"][0]["stdout"]["text"]


def from_windows(source):
    return "\ufeff" + source.replace("\n", "\r\n")


def test_python_has_its_standard_library_and_the_jobs_packages(api):
    source = """
import asyncio, ctypes, decimal, hashlib, lzma, os, sqlite3, zoneinfo
from multiprocessing import Pool
from pkg.util import K
if __name__ == "__main__":
    with Pool(2) as pool:
        print(K, pool.map(abs, [-1, -2]), open("données 1.txt").read())
    print(sqlite3.connect(":memory:").execute("select 6 * 7").fetchone()[0])
    print(zoneinfo.ZoneInfo("Europe/Oslo"), zoneinfo.ZoneInfo("US/Eastern"))
    print(os.path.exists(asyncio.__cached__))
"""
    files = {"app/start.py": from_windows(source), "pkg/util.py": "K = 7", "données 1.txt": "世界"}
    assert output(api, "python", None, files, entry="app/start.py") == (
        "7 [1, 2] 世界\n42\nEurope/Oslo US/Eastern\nTrue\n")


def test_c_links_maths_several_files_and_a_huge_untouched_array(api):
    source = """#include <math.h>
#include <stdio.h>
#include "lib/twice.h"
volatile char huge[800 << 20];
int main(void) {
    double x;
    huge[9] = scanf("%lf", &x);
    printf("%d", twice(cbrt(x) + .5) + huge[9]);
}
"""
    files = {"lib/twice.h": "int twice(int);",
             "lib/twice.c": '#include "lib/twice.h"\nint twice(int n) { return 2 * n; }'}
    assert output(api, "c", from_windows(source), files, stdin="27") == "7"


@pytest.mark.parametrize("sort, standard", [
    ("std::sort(v.begin(), v.end())", 201703), ("std::ranges::sort(v)", 202002)])
def test_cpp_uses_a_precompiled_header_in_both_standards(api, sort, standard):
    source = """// A comment may come first.
#include <bits/stdc++.h>
volatile char huge[800 << 20];
int main() {
    std::vector<int> v{3, 1, 2};
    std::thread([&] { SORT; }).join();
    try { v.at(3); } catch (const std::out_of_range &) { std::cout << v[2] + huge[1] << ' '; }
    std::cout << STOCKADE_PRECOMPILED << ' ' << __cplusplus;
}
"""
    assert output(api, "cpp", from_windows(source.replace("SORT", sort))) == f"3 1 {standard}"


def test_go_builds_several_files_and_packages(api):
    source = """package main
import ("fmt"; "math/big"; "program/util")
func main() { var n int64; fmt.Scan(&n); fmt.Println(big.NewInt(n), helper(), util.K) }
"""
    files = {"HELPER.GO": 'package main\nfunc helper() string { return "é" }',
             "util/util.go": "package util\nconst K = 7"}
    assert output(api, "go", from_windows(source), files, stdin="5") == "5 é 7\n"


@pytest.mark.parametrize("imports, statement, verdict, text", [
    ('"runtime"', "_, f, n, _ := runtime.Caller(0); fmt.Print(f, n)", "ok", "/build/main.go3"),
    ('"runtime/debug"', "b, _ := debug.ReadBuildInfo(); fmt.Print(b.Path)", "ok", "program"),
    ('"time"', 'fmt.Print(time.LoadLocation("US/Eastern"))', "ok", "US/Eastern <nil>"),
    ('_ "internal/abi"', "fmt.Print()", "compile_error", "internal package internal/abi"),
    ('"os"', "fmt.Print()", "compile_error", '# program\n./main.go:2:16: "os" imported and not'),
])
def test_go_treats_one_file_as_go_build_does(api, imports, statement, verdict, text):
    source = f'package main\nimport ("fmt"; {imports})\nfunc main() {{ {statement} }}\n'
    result = run(api, "go", source)
    assert result["verdict"] == verdict, result
    assert text in result["compile"]["output"] or text == result["tests"][0]["stdout"]["text"]


def test_rust_finds_its_modules_whatever_the_entry_is_called(api):
    source = 'mod util;\nfn main() { println!("{}", std::thread::spawn(util::k).join().unwrap()); }'
    files = {"my answer.rs": from_windows(source), "util.rs": "pub fn k() -> i32 { 7 }"}
    assert output(api, "rust", None, files, entry="my answer.rs") == "7\n"


def test_javascript_runs_commonjs_with_deep_recursion(api):
    source = """const depth = (n) => (n ? depth(n - 1) + 1 : 0);
console.log(depth(Number(require("fs").readFileSync(0, "utf8"))), require("./util").k);"""
    assert output(api, "javascript", from_windows(source), {"util.js": "exports.k = 7"},
                  stdin="300000") == "300000 7\n"


def test_javascript_runs_es_modules(api):
    source = 'import { k } from "./util.js";\nconsole.log(await Promise.resolve(k));'
    assert output(api, "javascript", source, {"util.js": "export const k = 7"}) == "7\n"


def test_typescript_runs_enums_and_imports(api):
    source = """import fs from "fs";
import { Size } from "./lib/size";
const n: number = Size.Large + Number(fs.readFileSync(0, "utf8"));
console.log(n, require.main === module);"""
    assert output(api, "typescript", from_windows(source),
                  {"lib/size.ts": "export enum Size { Large = 3 }"}, stdin="4") == "7 true\n"


def test_typescript_runs_top_level_await(api):
    source = 'import { k } from "./util";\nconsole.log(await Promise.resolve<number>(k));'
    assert output(api, "typescript", source, {"util.ts": "export const k: number = 7"}) == "7\n"


def test_java_takes_any_class_and_package_name(api):
    source = """// public class Old { public static void main(String[] a) {} }
package school.week1;
class Decoy { public static void main(String[] a) { System.out.println("public class Decoy"); } }
public class Lösung {
    static int depth(int n) { return n == 0 ? 0 : depth(n - 1) + 1; }
    public static void main(String... args) {
        String word = new java.util.Scanner(System.in).next();
        System.out.println(word + "ñ€ " + depth(300000) + " " + util.Keys.K + " " + args[0]);
        System.out.println(System.getProperty("java.vm.info").contains("sharing"));
    }
}
"""
    files = {"Keys.java": "package util; public class Keys { public static int K = 7; }"}
    assert output(api, "java", from_windows(source), files, stdin="世", args=["@x"]) == (
        "世ñ€ 300000 7 @x\ntrue\n")


def test_java_may_fill_most_of_its_memory_and_no_more(api):
    source = """public class Main { public static void main(String[] a) {
    int mb = new java.util.Scanner(System.in).nextInt();
    new Thread(() -> System.out.println(new byte[mb << 20].length >> 20)).start();
} }"""
    result = run(api, "java", source, limits={"memory_mb": 128},
                 tests=io_tests(("100", "100"), ("600", "600")))
    assert verdicts(result) == ["accepted", "memory_limit"]


def test_javascript_out_of_heap_is_memory_limit(api):
    source = "const a = []; for (let i = 0; i < 1000; i++) a.push(new Array(1 << 17).fill(0.5));"
    assert run(api, "javascript", source, limits={"memory_mb": 64})["verdict"] == "memory_limit"


@pytest.mark.parametrize("dress", [str, from_windows])
def test_bash_has_the_usual_tools(api, dress):
    source = """read -r a b
echo "$a ^ $b" | bc | sed s/8/eight/ | grep eight | awk '{ print toupper($0) }' | sort
echo "$0 $1 $LINENO"
"""
    assert output(api, "bash", dress(source), stdin="2 3\n", args=["x"]) == "EIGHT\n./main.sh x 3\n"


@pytest.mark.parametrize("language, source, message", [
    ("cpp", "int main() { return missing; }", "missing"),
    ("go", "package main\nfunc main() { missing() }", "undefined: missing"),
    ("go", "package library\nfunc F() {}", "main package"),
    ("rust", "fn main() { missing() }", "missing"),
    ("java", "class Library {}", "no class has a method public static void main"),
    ("typescript", "const n: number = ;", "main.ts(1,19)"),
    ("solidity", "contract C { function f() public { missing(); } }", "Undeclared identifier"),
])
def test_compile_errors_name_their_cause(api, language, source, message):
    result = run(api, language, source)
    assert result["verdict"] == "compile_error", result
    assert message in result["compile"]["output"]


COUNTER = """pragma solidity ^0.8.0;
contract Counter {
    uint public count;
    function add(uint n) public { require(n < 10, "too\\nbig"); count += n; }
    function spin() public view { while (count < 100) {} }
    function testOfItsOwn() public {}
}
"""
PASSING = """contract CounterTest {
    Counter counter;
    function setUp() public { counter = new Counter(); }
    function testAdds() public { counter.add(2); assert(counter.count() == 2); }
    function testStartsAfresh() public view returns (bool) { return counter.count() == 0; }
}
"""
FAILING = """import "./main.sol";
contract T {
    Counter counter = new Counter();
    function testAssert() public view { assert(counter.count() == 1); }
    function testFalse() public pure returns (bool) { return false; }
    function testLoop() public view { counter.spin(); }
    function testRevert() public { counter.add(10); }
}
"""


def test_solidity_reports_each_test_and_ends_loops_by_gas(api):
    tests = [{"id": "pass", "stdin": from_windows(PASSING)}, {"id": "fail", "stdin": FAILING},
             {"id": "none", "stdin": ""}]
    passing, failing, none = run(api, "solidity", from_windows(COUNTER), tests=tests,
                                 args=["--gas=200000"])["tests"]
    assert (passing["verdict"], passing["stdout"]["text"]) == (
        "ok", "PASS CounterTest.testAdds\nPASS CounterTest.testStartsAfresh\n2 passed, 0 failed\n")
    assert (failing["verdict"], failing["exit_code"]) == ("runtime_error", 1)
    assert failing["stdout"]["text"].splitlines() == [
        "FAIL T.testAssert: assertion failed",
        "FAIL T.testFalse: returned false",
        "FAIL T.testLoop: out of gas",
        'FAIL T.testRevert: reverted: "too\\nbig"',
        "0 passed, 4 failed"]
    assert none["exit_code"] == 2
    assert "name starts with test" in none["stderr"]["text"]


def test_an_operators_image_has_its_offline_packages(stack):
    api = stack.whole(languages="python-numpy", slots=1)
    source = "import numpy as np\nprint(np.linalg.solve([[2, 0], [0, 4]], [2, 8]))"
    assert output(api, "python-numpy", source) == "[1. 2.]\n"
