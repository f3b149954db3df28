"""100,000 records to a real MinIO and a real ClickHouse on loopback, beside a script like upstream's uploader."""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from support import services
from support.host import Host
from support.measuring import Targets, measure_command, seconds

RECORDS = 100_000


def upload_in_python(file, bucket):
    records = [{"schema_version": "v3", **json.loads(line)} for line in file.open()]
    bucket.client.put_object(
        Bucket=bucket.name, Key="peer", Body=gzip.compress("\n".join(map(json.dumps, records)).encode())
    )


def main(root, s3, sql):
    bucket, table = services.Bucket(s3), services.Table(sql)
    host = Host(root, uploads={"v3": bucket.target(), "clickhouse": table.target()}).start(env=services.AWS_KEYS)
    shapes = {
        "measurements": lambda n: {"benchmark": f"model_{n}", "value": 1 + n / 7},
        "v3 records": lambda n: {
            "benchmark": {"name": "b"},
            "model": {"name": f"m{n}"},
            "metric": {"name": "t", "benchmark_values": [n]},
        },
    }
    targets = Targets()
    for name, shape in shapes.items():
        file = root / f"{name}.json"
        file.write_text("\n".join(json.dumps(shape(n)) for n in range(RECORDS)))
        host.ctl("import", file)
        host.ctl("alerts")  # It waits for the import to be judged, whose worker is no part of the upload.
        peer = seconds(lambda f=file: upload_in_python(f, bucket))
        for target in ("v3", "clickhouse"):
            taken, memory = measure_command(host, "upload", "last", "--to", target)
            print(f"{name} to {target}: {taken:.2f} s, {memory:.0f} MiB; {taken / peer:.1f} x Python")
            targets.at_most(f"seconds, {name} to {target}", taken, 10)
            targets.at_most(f"MiB, {name} to {target}", memory, 100)
    assert len(bucket.records()) == table.rows("count() AS n")[0]["n"] == 2 * RECORDS
    host.close()
    return targets.missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with services.run_minio(folder) as minio, services.run_clickhouse(folder) as clickhouse:
            sys.exit(bool(main(folder, minio, clickhouse)))
