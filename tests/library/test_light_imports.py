"""A small job does not wait for libraries that it has no use for."""

import json
import subprocess
import sys

from tests.needs import CHECKOUT

HEAVY = {"pandas", "scipy", "sklearn", "pyarrow"}
SCORING = """
corpus = harmonizer.read_corpus(sys.argv[1])
run, gold = (harmonizer.read(path, corpus) for path in sys.argv[1:])
assert harmonizer.score(run, gold)["all", "nested"].f1 == 1
"""


def modules_after(code, *arguments):
    program = f"import sys, harmonizer\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.check_output([sys.executable, "-c", program, *arguments], cwd=CHECKOUT, text=True).split()
    )


def test_importing_the_library_loads_no_other():
    assert modules_after("") & {*HEAVY, "numpy", "pydantic"} == set()


def test_scoring_a_small_file_loads_no_heavy_library(tmp_path):
    for name, end in (("run", 9), ("gold", 4)):
        span = {"start": 0, "end": end, "label": "PRGE", "concepts": ["NCBIGene:3558"]}
        (tmp_path / name).write_text(json.dumps({"id": "1", "text": "IL-2 gene", "spans": [span]}))
    assert modules_after(SCORING, tmp_path / "run", tmp_path / "gold") & HEAVY == set()
