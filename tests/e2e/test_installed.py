"""What `make install` lays out, and moving images with an installed `stockade image`."""

import io
import json
import os
import re
import subprocess
import tarfile

import pytest

from stack import IMAGES, ROOT, STOCKADE, environment, stockade


def make(target, root):
    subprocess.run(["make", "-C", ROOT, "-o", "all", target, f"BUILD={STOCKADE.parent}",
                    "PREFIX=/opt/s", f"DESTDIR={root}"], check=True, capture_output=True,
                   umask=0o077)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("with space")
    make("install", folder)
    return folder


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    file = tmp_path_factory.mktemp("export") / "BASH image.TGZ"
    done = stockade("image", "export", "bash", file)
    assert done.returncode == 0, done.stderr
    return file, done.stdout.split()[1]


def installed(root, store, *words):
    return subprocess.run([root / "opt/s/bin/stockade", *words], cwd="/", text=True, check=False,
                          env=environment({"STOCKADE_WORKER_IMAGES": str(store)}),
                          capture_output=True, stdin=subprocess.DEVNULL)


def test_the_settings_file_holds_every_default(root, tmp_path):
    file = root / "etc/stockade/stockade.yaml"
    opened = tmp_path / "opened.yaml"
    opened.write_text(re.sub(r"^#(?=\w)", "", file.read_text(), flags=re.MULTILINE))
    defaults = stockade("config").stdout
    assert "\nworker.slots: " in opened.read_text()
    assert stockade("config", "--config", file).stdout == defaults
    assert stockade("config", "--config", opened).stdout == defaults.replace(
        "= redis://127.0.0.1:6379", "= (hidden)")


def test_a_strict_umask_hides_nothing_from_the_units_user(root):
    modes = {path: path.stat().st_mode for path in root.rglob("*") if not path.is_symlink()}
    assert len(modes) > 50
    assert [path for path, mode in modes.items() if mode & 0o026 != 0o004] == []


def test_installing_again_and_uninstalling_keep_the_settings(tmp_path):
    make("install", tmp_path)
    file = tmp_path / "etc/stockade/stockade.yaml"
    file.write_text("worker.slots: 3\n")
    make("install", tmp_path)
    make("uninstall", tmp_path)
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == [file]
    assert file.read_text() == "worker.slots: 3\n"


def test_the_units_and_the_man_page_name_what_exists(root):
    units = list((root / "opt/s/lib/systemd/system").iterdir())
    assert len(units) == 4
    for unit in units:
        program, *words = re.search(r"^ExecStart=(.*)", unit.read_text(), re.MULTILINE)[1].split()
        assert program == "/opt/s/bin/stockade"
        assert stockade(*words, "--help").returncode == 0
    page = (root / "opt/s/share/man/man1/stockade.1").read_text()
    assert ".SS stockade key revoke\n" in page and r"\-\-digest" in page


def test_the_recipes_find_the_scripts_that_they_call(root):
    recipes = root / "opt/s/lib/stockade/recipes"
    called = [name for recipe in recipes.glob("*/recipe.sh")
              for name in re.findall(r'"\$recipes/([^"$]+)"', recipe.read_text())]
    assert called and [name for name in called if not (recipes / name).exists()] == []


@pytest.mark.parametrize("typed, offered", [
    ("gr", "grade"), ("image ex", "export"), ("image import a --di", "--digest"),
    ("--config x key rev", "revoke"), ("worker --set worker.slo", "worker.slots="),
    ("grade prob", ""),
])
def test_completion(root, typed, offered):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _stockade; '
              'echo "${COMPREPLY[*]}"')
    printed = subprocess.check_output(
        ["bash", "-c", script, root / "opt/s/share/bash-completion/completions/stockade", STOCKADE,
         *typed.split()], text=True, env=environment())
    assert printed.strip() == offered


def test_an_imported_image_keeps_its_digest_and_runs(root, exported, tmp_path):
    (file, digest), store = exported, tmp_path / "store"
    assert installed(root, store, "image", "list", "--json").stdout.strip() == "[]"
    assert digest == json.loads((IMAGES / "bash" / "image.json").read_text())["digest"]
    refused = installed(root, store, "image", "import", file, "--digest", "sha256:0")
    assert refused.returncode == 2 and f"digest is {digest}, not" in refused.stderr
    replaced_long_ago = store / ".cache" / "retired" / "old"
    replaced_long_ago.mkdir()
    os.utime(replaced_long_ago, (0, 0))
    assert installed(root, store, "image", "import", file, "--digest", digest).returncode == 0
    assert not replaced_long_ago.exists()
    [listed] = json.loads(installed(root, store, "image", "list", "--json").stdout)
    assert (listed["id"], listed["digest"]) == ("bash", digest)
    assert (store / "bash" / "rootfs.erofs").is_file()

    (tmp_path / "a.sh").write_text("echo $((6 * 7))")
    assert installed(root, store, "run", tmp_path / "a.sh").stdout == "42\n"
    (store / "bash" / "rootfs.erofs").unlink()
    assert installed(root, store, "run", tmp_path / "a.sh").stdout == "42\n"
    (store / "bash" / "rootfs" / "extra").touch()
    assert "has changed" in installed(root, store, "image", "export", "bash", tmp_path / "b").stderr


def entry(name, kind=tarfile.REGTYPE, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.mode = kind, len(data), 0o755
    for field, value in fields.items():
        setattr(info, field, value)
    return info, io.BytesIO(data)


@pytest.mark.parametrize("case, words", [
    ("content", "does not match its digest"), ("device", "is a device"), ("setuid", "setuid"),
    ("through_a_link", "not a whole image"), ("dots", "not a whole image"),
    ("linked_description", "wrong type"), ("newer", "newer format"), ("cut", "not a whole image"),
])
def test_a_bad_archive_is_refused_and_leaves_nothing(root, exported, tmp_path, case, words):
    store, outside, file = tmp_path / "store", tmp_path / "outside", tmp_path / "bad.tar.gz"
    outside.mkdir()
    record = b'{"format":1,"digest":"%s","version":"1"}' % exported[1].encode()
    entries = [entry("image.json", data=record), entry("language.yaml", data=b"id: bash\n"),
               entry("packages.txt", data=b"bash 5\n"), entry("rootfs", tarfile.DIRTYPE)]
    entries += {
        "device": [entry("rootfs/null", tarfile.CHRTYPE, devmajor=1, devminor=3)],
        "setuid": [entry("rootfs/sh", mode=0o4755)],
        "through_a_link": [entry("rootfs/out", tarfile.SYMTYPE, linkname=str(outside)),
                           entry("rootfs/out/canary")],
        "dots": [entry("rootfs/../../../../../../outside/canary")],
        "linked_description": [entry("language.yaml", tarfile.SYMTYPE, linkname=str(file))],
        "newer": [entry("image.json", data=b'{"format":2}')],
    }.get(case, [])
    with tarfile.open(file, "w:gz") as archive:
        for each in entries:
            archive.addfile(*each)
    if case == "cut":
        file.write_bytes(exported[0].read_bytes()[:100_000])
    done = installed(root, store, "image", "import", file)
    assert done.returncode == 2 and words in done.stderr, done.stderr
    assert [path.name for path in store.iterdir()] == [".cache"]
    assert list(outside.iterdir()) == list((store / ".cache" / "work").iterdir()) == []


def small_image(folder, language, record):
    """An archive whose digest is right, whatever its descriptions say."""
    (folder / "rootfs").mkdir(parents=True)
    (folder / "language.yaml").write_text(language)
    (folder / "packages.txt").write_text("bash 5\n")
    digest = subprocess.check_output(
        ["bash", "-c", 'chmod -R go-w "$1"; source "$0"; LC_ALL=C digest_of "$1"',
         ROOT / "images/lib/digest.sh", folder], text=True).strip()
    (folder / "image.json").write_text(record % digest)
    (folder / "image.json").chmod(0o644)
    file = folder.with_suffix(".tar.gz")
    with tarfile.open(file, "w:gz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name)
    return file


@pytest.mark.parametrize("more, record, words", [
    ("from_the_future: 1\n", '{"format":1,"digest":"%s","version":"1"}', "from_the_future"),
    ("", '{"format":1,"digest":"%s"', "image.json is damaged"),
])
def test_an_image_that_would_stop_a_worker_is_refused(root, tmp_path, more, record, words):
    language = (IMAGES / "bash" / "language.yaml").read_text() + more
    store = tmp_path / "store"
    done = installed(root, store, "image", "import", small_image(tmp_path / "a", language, record))
    assert done.returncode == 2 and words in done.stderr, done.stderr
    assert [path.name for path in store.iterdir()] == [".cache"]


def test_bad_usage_is_refused(exported):
    for words, message in [(["export", "bash", exported[0]], "is there already"),
                           (["export", "../bash", "x"], "has no image"),
                           (["import", "/no/such/file"], "cannot read"),
                           (["build", "cobol"], "no recipe"),
                           (["build", "--", "--one"], "no recipe")]:
        done = stockade("image", *words)
        assert done.returncode == 2 and message in done.stderr, done.stderr
