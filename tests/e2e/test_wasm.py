"""WASI modules: the check of their imports, and their verdicts."""

import base64
import json

import pytest

from stack import ROOMY, ROOT, job, stockade

WASI = "wasi_snapshot_preview1"
WRITE = f'(import "{WASI}" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))'
EXIT = f'(import "{WASI}" "proc_exit" (func $exit (param i32)))'
# What a client that took the module for text would change.
AWKWARD = b"a\r\nb\xff\xef\xbb\xbf\n"


def text(body="", head=""):
    return f'(module {head} (memory (export "memory") 1) (func (export "_start") {body}))'


def sized(content):
    assert len(content) < 128
    return bytes([len(content)]) + content


def binary(name=b"fd_write"):
    """A module that calls one import as if it were fd_write, to print AWKWARD."""
    data = bytes([8, 0, 0, 0, len(AWKWARD), 0, 0, 0]) + AWKWARD
    sections = {
        1: b"\2\x60\4\x7f\x7f\x7f\x7f\1\x7f\x60\0\0",  # The types of fd_write and _start.
        2: b"\1" + sized(WASI.encode()) + sized(name) + b"\0\0",
        3: b"\1\1",
        5: b"\1\0\1",  # One page of memory.
        7: b"\2" + sized(b"memory") + b"\2\0" + sized(b"_start") + b"\0\1",
        10: b"\1" + sized(b"\0\x41\1\x41\0\x41\1\x41\x30\x10\0\x1a\x0b"),  # write(1, 0, 1, 48)
        11: b"\1\0\x41\0\x0b" + sized(data)}
    return b"\0asm\1\0\0\0" + b"".join(bytes([n]) + sized(body) for n, body in sections.items())


def run_binary(api, module):
    files = [{"name": "a.wasm", "content_base64": base64.b64encode(module).decode()}]
    return api.run({"language": "wasm", "files": files, "entry": "a.wasm", "limits": ROOMY})


def refusal(result):
    assert result["verdict"] == "compile_error", result
    return result["compile"]["output"]


def test_a_binary_module_runs_without_its_custom_sections(api):
    result = run_binary(api, binary() + b"\0" + sized(sized(b"wasmedge") + b"machine code"))
    assert result["verdict"] == "ok", result
    assert base64.b64decode(result["tests"][0]["stdout"]["base64"]) == AWKWARD
    assert result["compile"]["artifact_bytes"] == len(binary())


def test_text_from_windows_runs_and_reads_its_input(api):
    source = "\ufeff" + (ROOT / "images/wasm/starter.txt").read_text().replace("\n", "\r\n")
    result = api.run(job(source, "wasm", stdin="世界"))
    assert result["tests"][0]["stdout"]["text"] == "Hello, 世界", result


def test_every_allowed_import_links(api):
    lines = (ROOT / "images/wasm/harness/imports.txt").read_text().splitlines()
    entries = [line.split(" ", 1) for line in lines if not line.startswith("#")]
    head = "".join(f'(import "{WASI}" "{name}" (func {kind}))' for name, kind in entries)
    assert api.run(job(text(head=head), "wasm"))["verdict"] == "ok"


def test_each_refused_import_is_named(api):
    head = WRITE + f"""(import "{WASI}" "sock_open" (func)) (import "{WASI}" "path_open" (func))
        (import "env" "fd_write" (func)) (import "env" "g" (global i32))
        (import "{WASI}" "fd_read" (func)) (import "{WASI}" "fd_close" (global i32))
        (import "{WASI}\\" \\"fd_write" "x\\n" (func))"""
    assert refusal(api.run(job(text(head=head), "wasm"))).splitlines() == [
        f'the import "{WASI}" "sock_open" is not allowed',
        f'the import "{WASI}" "path_open" is not allowed',
        'the import "env" "fd_write" is not allowed',
        'the import "env" "g" is not allowed',
        f'the import "{WASI}" "fd_read" must be a function of the type '
        "(param i32 i32 i32 i32) (result i32)",
        f'the import "{WASI}" "fd_close" must be a function of the type (param i32) (result i32)',
        f'the import "{WASI}\\22 \\22fd_write" "x\\0a" is not allowed']


@pytest.mark.parametrize("module, reason", [
    (binary(b"sock_send"), '"sock_send" is not allowed'),
    (binary()[:-3], "a.wasm is not a valid WebAssembly module"),
    (b"print(1)", "a.wasm is neither a binary"),
    (b"\0asm\1\0\0\0", 'exports no function "_start"'),
], ids=["import", "cut", "other", "library"])
def test_a_bad_module_is_refused(api, module, reason):
    assert reason in refusal(run_binary(api, module))


FILL = """(loop (memory.fill (i32.shl (memory.grow (i32.const 256)) (i32.const 16))
                             (i32.const 1) (i32.const 0x1000000)) (br 0))"""


@pytest.mark.parametrize("source, limits, verdict, code", [
    (text("unreachable"), {}, "runtime_error", 134),
    (text("(drop (i32.load (i32.const 70000)))"), {}, "runtime_error", 134),
    (text("(call $exit (i32.const 7))", EXIT), {}, "runtime_error", 7),
    (text("(loop (br 0))"), {"cpu_ms": 200}, "time_limit", None),
    (text(FILL), {"memory_mb": 32, "cpu_ms": 20000, "wall_ms": 60000}, "memory_limit", None),
], ids=["trap", "bounds", "exit", "loop", "growth"])
def test_verdicts(api, source, limits, verdict, code):
    test = api.run(job(source, "wasm", limits))["tests"][0]
    assert test["verdict"] == verdict, test
    assert code is None or test["exit_code"] == code


def test_arguments_reach_the_module_and_not_the_runtime(api):
    head = f'(import "{WASI}" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))' + EXIT
    body = "(drop (call $sizes (i32.const 0) (i32.const 4))) (call $exit (i32.load (i32.const 0)))"
    args = ["--dir", "/", "--version", "--", "-h"]
    assert api.run(job(text(body, head), "wasm", args=args))["tests"][0]["exit_code"] == 6


def test_run_and_grade_keep_a_modules_bytes(api, tmp_path):
    module = tmp_path / "Prog.WASM"
    module.write_bytes(binary())
    done = stockade("run", module, "--cpu-ms", 5000, "--wall-ms", 60000, env=api.env)
    assert (done.returncode, done.stdout) == (0, AWKWARD.decode(errors="replace")), done.stderr
    problem = tmp_path / "problem"
    problem.mkdir()
    (problem / "1.in").write_text("\n")
    (problem / "1.ans").write_bytes(AWKWARD)
    done = stockade("grade", problem, module, "--json", "--cpu-ms", 5000, "--wall-ms", 60000,
                    env=api.env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)[0]["verdict"] == "accepted"
