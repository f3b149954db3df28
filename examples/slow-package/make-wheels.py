"""Makes wheels/ with two releases of ten small packages, and configs/ for each set. One new release is slower."""

import zipfile
from pathlib import Path

HERE = Path(__file__).parent
NAMES = [f"stage{number}" for number in range(10)]
SOURCE = """def run(words):
    seen = {container}
    for word in words:
        if word not in seen:
            seen.{insert}(word)
    return len(seen)
"""


def write_wheel(name: str, version: int, source: str) -> None:
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(HERE / "wheels" / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


for folder in ("wheels", "configs"):
    (HERE / folder).mkdir(exist_ok=True)
for config, version in (("before", 1), ("after", 2)):
    (HERE / "configs" / f"{config}.txt").write_text("".join(f"{name}=={version}\n" for name in NAMES))
    for name in NAMES:
        container, insert = ("[]", "append") if (name, version) == ("stage6", 2) else ("set()", "add")
        write_wheel(name, version, SOURCE.format(container=container, insert=insert))
