"""Pure functions: what runs, what is refused, and `stockade map`."""

import signal
import subprocess

import pytest

from stack import IMAGES, STOCKADE, Stack, environment, job, stockade, wait_for

LIMITS = {"cpu_ms": 10000, "wall_ms": 120000}
UPPER = "fun s => s.toUpper"


@pytest.fixture(scope="module")
def lean():
    made = Stack()
    try:
        yield made.whole({"queue.lease_ms": 120_000}, languages="lean")
    finally:
        made.close()


def run(api, term, stdin="", **limits):
    return api.run(job(term, "lean", {**LIMITS, **limits}, stdin=stdin))


def map_words(term, folder):
    return ["map", term, folder / "in", folder / "out", "--cpu-ms", "10000", "--wall-ms", "120000"]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


EVERYDAY = """-- Loops, recursion, sorting, numbers and formatting.
fun s => Id.run do
  let numbers := (s.splitOn ",").filterMap (·.trimAscii.toString.toNat?)
  let rec digits (n : Nat) : Nat := if h : n < 10 then 1 else 1 + digits (n / 10)
    termination_by n
    decreasing_by omega
  let mut sum := 0
  for n in numbers.toArray.qsort (· < ·) do
    sum := sum + n
  while sum % 10 != 0 do
    sum := sum + 1
  let first := match numbers.mergeSort with | [] => 0 | n :: _ => n
  let name := String.ofList (s.replace "," "").toList.reverse
  return s!"{sum} {digits sum} {first} {name} {(2 : Float).sqrt} {(-7 : Int) / 2} {#[1, 2][1]}"
"""


@pytest.mark.parametrize("term, stdin, stdout", [
    (UPPER, "\ufeffab\r\n\r\né\0x\nlast", "AB\n\né\0X\nLAST\n"),
    ("\ufeff" + EVERYDAY.replace("\n", "\r\n"), "95,3", "100 3 3 359 1.414214 -4 2\n"),
], ids=["upper", "everyday"])
def test_a_pure_function_is_mapped_over_lines(lean, term, stdin, stdout):
    result = run(lean, term, stdin)
    assert result["verdict"] == "ok", result
    assert result["tests"][0]["stdout"]["text"] == stdout


REFUSED = {
    "io": ("fun s => IO.println s", "IO.println"),
    "unused-io": ("fun s => let _x := IO.println s; s", "`IO.println` is not allowed"),
    "unsafe": ("fun s => unsafeBaseIO (pure s)", "unsafeBaseIO"),
    "hidden-unsafe": ("fun s => let rec f (t : String) := unsafe unsafeBaseIO (pure t); f s",
                      "`unsafeBaseIO` is not allowed"),
    "sorry": ("fun s => #[s][5]'(by sorry)", "`sorryAx` is not allowed"),
    "axiom": ("fun s => have _h := Lean.trustCompiler; s", "`Lean.trustCompiler` is not allowed"),
    "native": ("fun s => dbgTrace s fun _ => s", "`dbgTrace` is not allowed"),
    "indirect": ("fun _ => toString System.Platform.isWindows", "`System.Platform.getIsWindows`"),
    "replaced": ("fun s => withPtrAddr s (fun _ => s) (fun _ _ => rfl)", "`withPtrAddr` is not"),
    "type": ("fun (n : Nat) => n", "String"),
    "command": ('id\n#eval IO.println "x"', "exactly one term"),
    "attribute": ('let rec @[extern "getenv"] f (s : String) := s; f', "`@[` is not allowed"),
    "option": ("set_option debug.skipKernelTC true in id", "`set_option` is not allowed"),
    "include": ('fun _ => include_str "main.lean"', "`include_str` is not allowed"),
    "elaborator": ("by_elab pure default", "`by_elab` is not allowed"),
    "tactic": ("fun s => have : 1 = 1 := (by native_decide); s", "`native_decide` is not allowed"),
    "config": ("fun s => have : 1 = 1 := (by decide +native); s", "`+` is not allowed"),
    "reduce": ("fun s => toString (Lean.reduceBool true)", "`Lean.reduceBool` is not allowed"),
    "reserved": ("let rec _unsafe_rec (s : String) := s; id", "`_unsafe_rec` is not allowed"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause(lean, name):
    term, cause = REFUSED[name]
    result = run(lean, term)
    assert result["verdict"] == "compile_error", result
    assert cause in result["compile"]["output"]


def test_an_endless_function_is_a_time_limit(lean):
    term = "fun s => Id.run do\n  let mut n := 1\n  while n > 0 do n := n % 7 + 1\n  s!\"{s}{n}\""
    assert run(lean, term, "x", cpu_ms=100)["verdict"] == "time_limit"


def test_map_writes_a_new_file(lean, tmp_path):
    (tmp_path / "in").write_bytes("ab\r\n".encode("utf-16") + "é".encode("utf-16-le"))
    (tmp_path / "F.LEAN").write_text("\ufeff" + UPPER + "\r\n")
    done = stockade(*map_words(tmp_path / "F.LEAN", tmp_path), env=lean.env)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out").read_bytes() == "AB\né\n".encode()
    assert names(tmp_path) == ["F.LEAN", "in", "out"]


def test_map_takes_a_large_file(lean, tmp_path):
    text = "".join(f"line {n} {'x' * 100}\n" for n in range(12000))
    (tmp_path / "in").write_text(text)
    done = stockade(*map_words(UPPER, tmp_path), env=lean.env)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out").read_text() == text.upper()


@pytest.mark.parametrize("term, data, code, cause", [
    ("fun s => sorry", b"a\n", 1, "sorryAx"),
    ("fun s => toString s.toNat!", b"1\nx\n", 1, "PANIC"),
    (UPPER, b"a\n\xff\n", 2, "line 2 of the input is not UTF-8"),
], ids=["refused", "panic", "encoding"])
def test_a_failed_map_leaves_nothing(lean, tmp_path, term, data, code, cause):
    (tmp_path / "in").write_bytes(data)
    done = stockade(*map_words(term, tmp_path), env=lean.env)
    assert done.returncode == code and cause in done.stderr, done.stderr
    assert names(tmp_path) == ["in"]


def test_map_overwrites_neither_a_file_nor_through_a_link(lean, tmp_path):
    (tmp_path / "in").write_text("a\n")
    (tmp_path / "out").symlink_to("absent")
    for out in "in", "out":
        done = stockade("map", UPPER, tmp_path / "in", tmp_path / out, env=lean.env)
        assert done.returncode == 2 and "already exists" in done.stderr
    assert names(tmp_path) == ["in", "out"] and (tmp_path / "in").read_text() == "a\n"


def test_map_keeps_a_file_that_appears_while_it_runs(stack, tmp_path):
    api = stack.whole({"queue.lease_ms": 120_000}, languages="lean")
    stack.workers[0].child.send_signal(signal.SIGSTOP)  # The job must not end before OUT exists.
    (tmp_path / "in").write_text("a\n")
    with subprocess.Popen([STOCKADE, *map_words(UPPER, tmp_path)], env=environment(api.env),
                          stderr=subprocess.PIPE, text=True) as command:
        try:
            wait_for(lambda: stack.redis.keys("*queue:waiting:*"), "the job to arrive")
            (tmp_path / "out").write_text("mine")
        finally:
            stack.workers[0].child.send_signal(signal.SIGCONT)
        assert "already exists" in command.communicate(timeout=300)[1]
    assert command.returncode == 2
    assert names(tmp_path) == ["in", "out"] and (tmp_path / "out").read_text() == "mine"


@pytest.mark.parametrize("line, cause", [
    ("IO.getEnv", "belongs to IO"), ("Nat.repr => Nat.other", "no such implementation")])
def test_the_builds_recheck_refuses_a_wrong_list(tmp_path, line, cause):
    (tmp_path / "list").write_text(line + "\n")
    script = ('mount --bind "$1" "$0/opt/stockade/trusted.txt" && mount -t proc proc "$0/proc" && '
              'mount --rbind /dev "$0/dev" && exec chroot "$0" /opt/lean/pure recheck')
    done = subprocess.run(["unshare", "--mount", "sh", "-c", script, IMAGES / "lean" / "rootfs",
                           tmp_path / "list"], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and cause in done.stderr, done.stderr
