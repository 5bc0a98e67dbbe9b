"""Policy rules and episode tokens over data sets, with each role under its own Redis user."""

import pytest

from stack import Stack, job

POLICY = """format: 1
rules:
  - name: no payroll for users
    forbid: {kind: user, labels: classified}
  - name: no drafts
    forbid: {datasets: drafts}
  - name: services by name
    allow: {kind: service, datasets: [words]}
    tier: container
  - name: anything public
    allow: {kind: [user, admin], labels: public}
  - name: the analyst
    allow: {caller: analyst, labels: [public, classified]}
"""
SETS = {"words": "public", "drafts": "public", "other": "public", "payroll": "classified"}
CLEARED = {"clearance": True}


def reading(*names, **fields):
    source = "import glob\nfor path in sorted(glob.glob('/stockade/data/*/*')):\n" \
             "    print(open(path).read())"
    return job(source, datasets=names, **fields)


def code(reply):
    return reply.status, reply.body["error"]["code"]


def mint(api, *names):
    return api.with_key(api.call("POST", "/v1/episodes", {"datasets": names}).body["token"])


@pytest.fixture(scope="module")
def admin():
    site = Stack(users=True)
    try:
        for name, label in SETS.items():
            folder = site.folder / "datasets" / label / name
            folder.mkdir(parents=True)
            folder.chmod(0o755)
            (folder / "text").write_text(f"text of {name}")
            (folder / "text").chmod(0o644)
        policy = site.folder / "policy.yaml"
        policy.write_text(POLICY)
        policy.chmod(0o644)
        api = site.whole({"policy.file": policy, "worker.datasets": site.folder / "datasets",
                          "queue.lease_ms": 120_000})
        for name, label in SETS.items():
            entry = {"name": name, "label": label, "callers": ["user", "service", "admin"]}
            assert api.call("POST", "/v1/datasets", entry).status == 201
        yield api
        assert site.denials() == []
    finally:
        site.close()


@pytest.fixture(scope="module")
def analyst(admin):
    return admin.new_caller("analyst", "service", overrides=CLEARED)


@pytest.mark.parametrize("kind, names, refusal", [
    ("user", ["words", "payroll"], "policy_forbids"),
    ("admin", ["words", "drafts"], "policy_forbids"),
    ("admin", ["payroll"], "policy_undecided"),
    ("service", ["words", "other"], "policy_undecided"),
], ids=str)
def test_rules_narrow_what_the_register_and_clearance_allow(admin, kind, names, refusal):
    caller = admin.new_caller("cleared", kind, overrides=CLEARED)
    assert code(caller.call("POST", "/v1/jobs", reading(*names))) == (403, refusal)
    assert refusal in str(caller.call("POST", "/v1/batches", {"jobs": [reading(*names)]}).body)


def test_no_rule_gives_clearance(admin):
    namesake = admin.new_caller("analyst", "service")
    for caller in (namesake, mint(namesake, "payroll")):
        reply = caller.call("POST", "/v1/jobs", reading("payroll"))
        assert (reply.status, reply.body["error"]["field"]) == (403, "datasets")


def test_a_job_with_data_sets_stays_under_gvisor(analyst):
    told = analyst.call("POST", "/v1/explain", reading("words")).body
    assert (told["rule"]["name"], told["manifest"]["tier"]) == ("services by name", "gvisor")
    assert code(analyst.call("POST", "/v1/jobs", reading("words", tier="microvm"))) == (
        403, "tier_unfit")


def test_a_token_gets_only_its_sets_and_the_manifest_that_was_explained(admin, analyst):
    token, asked = mint(analyst, "words", "payroll"), reading("words", "payroll", observe=True)
    for caller, names in ((token, ["payroll", "other"]), (mint(analyst), ["payroll"])):
        assert code(caller.call("POST", "/v1/jobs", reading(*names))) == (403, "episode_scope")
    told = token.call("POST", "/v1/explain", asked).body
    assert [told["manifest"][name] for name in ("datasets", "classified", "observe")] == [
        ["payroll", "words"], True, True]

    result = token.run(asked)
    assert result["tests"][0]["stdout"]["text"] == "text of payroll\ntext of words\n"
    assert result["passes"][-1]["manifest_sha256"] == told["manifest_sha256"]
    assert analyst.get(result["id"])["label"] == "classified"
    readers = (admin, mint(analyst, "payroll"))
    assert [one.call("GET", f"/v1/jobs/{result['id']}").status for one in readers] == [403, 404]


def test_an_edited_example_is_no_way_to_a_set_or_into_the_cache(admin, analyst):
    example = admin.call("POST", "/v1/examples", job("print('plain')", cache=True)).body["id"]
    path, edit = f"/v1/examples/{example}/run", reading("payroll")
    assert admin.call("POST", path, edit).status == 403
    own = analyst.result(analyst.call("POST", path, edit).body["id"])
    assert own["tests"][0]["stdout"]["text"] == "text of payroll\n"
    assert admin.call("POST", path, {}).body["tests"][0]["stdout"]["text"] == "plain\n"
