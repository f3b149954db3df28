import sqlite3

from support.host import REPOSITORY, states


def test_the_first_releases_database_opens_whole_and_its_queue_goes_on(new_host):
    """The fixture is a dump of that release's database: a finished run, and a queued one."""
    host = new_host()
    sweep = host.sweep(name="nightly")
    host.state.mkdir()
    script = (REPOSITORY / "tests/fixtures/schema-1.sql").read_text().replace("/srv/nightly", str(sweep.path))
    with sqlite3.connect(host.state / "sweepd.db") as database:
        database.executescript(script)
    database.close()
    host.start()
    assert states(host.json("status", 1)) == ["succeeded"] * 8 and host.json("status", 1)["host"] == {}
    assert [row["verdict"] for row in host.json("compare", 1)["comparisons"]] == ["regressed"]
    host.ctl("resume")
    assert host.wait(2)["host"]["kernel"]
    assert [row["value"] for row in host.json("results", 2) if row["main"]] == [1, 2]
    assert host.sql("PRAGMA foreign_key_check") == []
