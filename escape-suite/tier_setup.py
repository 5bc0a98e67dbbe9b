"""How the suite runs on each tier. docs/tiers.md gives the reasons."""

from pathlib import Path

TIERS = ["gvisor", "container", "microvm"]
# Each job boots an emulated kernel, so these stand for the rest: the ones that rest on the
# machine, its devices and its limits, rather than on the guest that all tiers share.
EMULATED_SUBSET = ["network/tcp", "host/read-file", "host/devices", "host/image", "resources/heap",
                   "lifetime/sleep", "neighbours/tmp", "privilege/capabilities",
                   "verdicts/frames-by-proc"]
POLICY = """format: 1
rules:
  - name: every trusted job
    allow: {kind: [service, admin]}
    tier: """


def settings(tier: str, folder: Path) -> dict[str, str]:
    """For a stack that runs an admin's jobs on the tier alone. A microvm is emulated."""
    if tier == "gvisor":
        return {}
    policy = folder / "policy.yaml"
    policy.write_text(POLICY + tier)
    policy.chmod(0o644)
    chosen = {"worker.tiers": tier, "policy.file": str(policy)}
    if tier == "microvm":
        chosen |= {"worker.microvm_emulate": "true", "worker.pool_total": "0"}
    return chosen
