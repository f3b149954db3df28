"""Types the commands of docs/guide.md, and expects the outcomes that the page shows."""

import json
import re
import subprocess

from support.host import PATIENCE, REPOSITORY

GUIDE = (REPOSITORY / "docs/guide.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", GUIDE, re.M | re.S)


def shell(host, commands):
    path = f"{host.binaries}:{host.environment['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", commands],
        cwd=host.root,
        env={**host.environment, "PATH": path, "SWEEPD_SOCKET": str(host.socket)},
        capture_output=True,
        text=True,
        timeout=4 * PATIENCE,
    )
    assert done.returncode == 0, f"{commands}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def test_the_guide_leads_from_init_to_a_regression_and_its_commit(host):
    printed = "".join(shell(host, commands) for commands in blocks("sh"))
    shown = "".join(blocks("text"))

    # Not the starter's verdict: identical configs may raise a false alarm now and then.
    for outcome in (
        r"^Run 1 \(nightly, run1\): succeeded in .*, (\d+) of \1 tasks succeeded$",
        r"^Run 2 \(nightly, run2\): succeeded in .*, 6 of 6 tasks succeeded$",
        r"^Against run 2: 1 regressed\.$",
        r"^baseline +unique +time .* regressed",
        r"^### [0-9a-f]{12}: Use a set in unique\(\) \(Example\)$",
        r"^- unique: regressed, ",
    ):
        assert re.search(outcome, shown, re.M), f"the guide no longer shows {outcome}"
        assert re.search(outcome, printed, re.M), printed

    result = json.loads((host.root / "slowdown/result.json").read_text())
    slow_commit = shell(host, "git -C words log -1 --format=%H -- words.py").strip()
    worst = result["result"][0]
    assert (result["outcome"], worst["commit2"], worst["verified"]) == ("found", slow_commit, True)
    assert (host.root / "slowdown/run5/report.html").exists()
