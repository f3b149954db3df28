"""A repository whose commits say how long each test takes, and a bisection folder for it."""

import json

import yaml

from support.packages import Repository

# Each line of `times` is a test and its value. `before` is shell, and `build` too.
JOB = """echo $SWEEP_COMMIT >> "$SWEEP_DIR/trace"; . ./before
while read -r name value; do
  echo "{\\"benchmark\\": \\"$name\\", \\"value\\": $value, \\"better\\": \\"$BETTER\\"}" >> "$SWEEP_OUTPUT/r.jsonl"
done < times"""


class History:
    def __init__(self, host, tables, better="lower", **settings):
        self.host = host
        self.repository = Repository(host.root / "repository")
        self.commits = []
        source = {"repo": str(self.repository.path), "build": 'echo $SWEEP_COMMIT >> "$SWEEP_DIR/builds"; . ./build'}
        self.folder = host.sweep(JOB, **{"source": source, "vars": {"BETTER": better}, **settings})
        for table in tables:
            self.add(table)

    def add(self, table):
        """`before` and `build` in a table are those scripts."""
        scripts = {name: table.get(name, "") for name in ("before", "build")}
        times = "".join(f"{name} {value}\n" for name, value in table.items() if name not in scripts)
        self.commits.append(self.repository.commit({"times": times, "number": str(len(self.commits)), **scripts}))

    def configure(self, **keys):
        ends = {"start": self.commits[0][:9], "end": self.commits[-1]}
        config = {**ends, "threshold": 5, "direction": "both", "timeout": 5, **keys}
        self.folder.write({"config.yaml": yaml.safe_dump(config)})
        return self.folder

    def bisect(self, *arguments, expect=0, **keys):
        return self.host.json("bisect", self.configure(**keys), *arguments, expect=expect)

    def pairs(self, result):
        return [[self.commits.index(entry[key]) for key in ("commit1", "commit2")] for entry in result["result"]]

    def stored(self):
        return json.loads((self.folder / "result.json").read_text())


def stepping(*values, length=4):
    """Tables with `length` commits at each value."""
    return [value if isinstance(value, dict) else {"x": value} for value in values for _ in range(length)]
