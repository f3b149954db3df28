"""Times a pipeline of ten packages."""

import importlib
import json
import timeit

stages = [importlib.import_module(f"stage{number}") for number in range(10)]
words = [str(number) for number in range(1000)]
best = min(timeit.repeat(lambda: [stage.run(words) for stage in stages], number=1, repeat=10))
print(json.dumps({"benchmark": "pipeline", "value": best}))
