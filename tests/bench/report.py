"""The time and size of a large report, and how soon it can be used."""

import sys
import tempfile
from pathlib import Path

from support.browser import run_chromium, visit
from support.host import Host
from support.measuring import Targets, measure_command, seconds, write_launches


def open_and_search(browser, file):
    with visit(browser, file.as_uri()) as page:
        page.wait_for_selector(".plot .point")
        page.get_by_role("searchbox").fill("model_9999")
        page.get_by_text("1 of 1 shown").wait_for()


if __name__ == "__main__":
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch, run_chromium() as browser:
        host = Host(Path(scratch)).start()
        for night in range(6):
            host.ctl("import", write_launches(host.root / str(night), 10, 10_000))
        file = host.root / "report.html"
        taken, memory = sorted(measure_command(host, "report", "last", "-o", file) for _ in range(5))[2]
        peer = measure_command(host, "compare", 5, 6, "--json")[0]
        opening = sorted(seconds(lambda: open_and_search(browser, file)) for _ in range(5))[2]
        print(f"report: {memory:.0f} MiB; {taken / peer:.2f} x compare")
        targets.at_most("seconds to write", taken, 2)
        targets.at_most("MB", file.stat().st_size / 1e6, 10)
        targets.at_most("seconds to open it, draw and search", opening, 2)
        host.close()
    sys.exit(bool(targets.missed))
