"""The table of results compiles, whatever the teams are called."""

import re
import subprocess

from pylatexenc.latexencode import get_builtin_uni2latex_dict

from assessment.models import Round
from tests import needs
from tests.server.challenge import ANY_RUN

PLAIN_NAMES = [r"$\input{x}_%&#", "[a]*--b,,c!`", "~^|\\\\"]
OTHER_NAMES = ["Gdańsk Łąka", "E\u0301quipe", "β-lab", "Москва", "東京 🧬"]
PAPER = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{booktabs,longtable}
\showoutput
\begin{document}\listoftables\input{results}\end{document}
"""


def typeset(challenge, folder):
    """The characters on the pages, which the log lists one to a line."""
    results = challenge.client("visitor").get("/api/v1/rounds/r-1/results/", {"as": "tex"})
    (folder / "results.tex").write_bytes(results.content)
    (folder / "paper.tex").write_text(PAPER)
    command = [needs.program("pdflatex"), "-draftmode", "-no-shell-escape", "-interaction=batchmode", "paper"]
    # The second pass reads the captions back, for the list of tables.
    statuses = [subprocess.run(command, cwd=folder, capture_output=True).returncode for _ in range(2)]
    log = (folder / "paper.log").read_text("latin-1")
    assert (re.findall("^(?:!|Missing character).*", log, re.MULTILINE), statuses) == ([], [0, 0])
    return "".join(re.findall(r"^\.+\\\w+/\S+ (.)$", log, re.MULTILINE))


def test_awkward_names_are_typeset_as_text(seeded, tmp_path):
    for name in (*PLAIN_NAMES, *OTHER_NAMES):
        seeded.submit(name, ANY_RUN, name, trained_on_silver=True)
    text = typeset(seeded, tmp_path)
    assert [name for name in PLAIN_NAMES if name not in text] == []
    assert "[U+6771][U+4EAC][U+1F9EC]" in text


def test_every_character_that_has_a_latex_command_compiles(seeded, tmp_path):
    characters = "".join(map(chr, sorted({*range(33, 0x400), *get_builtin_uni2latex_dict()})))
    seeded.submit("alpha", ANY_RUN)
    # Through the round's title, which is in every caption and has room for 200.
    for start in range(0, len(characters), 200):
        Round.objects.update(title=characters[start : start + 200])
        assert "alpha" in typeset(seeded, tmp_path)
