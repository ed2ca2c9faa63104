"""A large corpus goes into a temporary folder, and its work to other processes."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile

import pytest

import harmonizer
from harmonizer.files import write_corpus
from harmonizer.testing import sample_round

SMALL_LIMITS = {
    "calbc.cli.workspace._LARGEST_IN_MEMORY": 1000,
    "calbc.cli.workspace._LARGEST_IN_ONE_PROCESS": 2000,
    "calbc.cli.workspace.SHARD_SIZE": 5,
    "harmonizer.pipeline.validate._SMALLEST_PART_BYTES": 100,
}


@pytest.fixture
def scratch(folder, monkeypatch):
    """The folder for temporary files, beside a round of 20 documents."""
    round = sample_round(20)
    write_corpus(round.corpus, folder.path / "large.xml")
    for run, ending in zip(round.runs, ["xml.gz", "tsv", "jsonl", "xml"], strict=True):
        (folder.path / "large" / run.team).mkdir(parents=True, exist_ok=True)
        harmonizer.write(run.annotations, folder.path / "large" / run.team / f"{run.name}.{ending}")
    harmonizer.write(round.runs[0].annotations, folder.path / "run.xml")
    harmonizer.write(round.train, folder.path / "train.xml")
    (path := folder.path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(path))
    return path


@pytest.mark.parametrize(
    ("line", "jobs"),
    [
        ("validate run.xml --json", 1),
        ("score run.xml --reference train.xml --json", 2),
        ("harmonize --runs large --method weighted -o out --to pubtator --json", 2),
    ],
)
def test_the_output_is_the_same_however_the_work_is_done(calbc, scratch, monkeypatch, line, jobs):
    def outputs(jobs):
        result, written = calbc(f"{line} --corpus large.xml --jobs {jobs}"), scratch.with_name("out")
        return result.stdout, result.stderr, written.exists() and written.read_bytes()

    in_memory, made, begun = outputs(1), [], []
    for name, value in SMALL_LIMITS.items():
        monkeypatch.setattr(name, value)
    dumps, make = pickle.dumps, tempfile.mkdtemp
    monkeypatch.setattr("calbc.cli.processes.pickle.dumps", lambda own: (dumps(own), begun.append(own))[0])
    monkeypatch.setattr(tempfile, "mkdtemp", lambda *given: made.append(given) or make(*given))
    assert outputs(jobs) == in_memory
    assert len(made) == 1
    # Each file, and scoring; or each run, screening, building and writing.
    assert len(begun) == {"validate": 0, "score": 3, "harmonize": 7}[line.split()[0]]
    assert not list(scratch.iterdir())
    assert not multiprocessing.active_children()


def test_ctrl_c_leaves_no_file_and_no_process(folder, scratch):
    limits = (f"setattr(*resolved({name!r}), {value})" for name, value in SMALL_LIMITS.items())
    script = [
        "import sys; from calbc.cli import main",
        "resolved = lambda name: (sys.modules[name.rpartition('.')[0]], name.rpartition('.')[2])",
        *limits,
        "main()",
    ]
    os.mkfifo(pipe := folder.path / "pipe")
    command = [
        sys.executable,
        "-c",
        "\n".join(script),
        "validate",
        pipe,
        "--corpus",
        "large.xml",
        "--jobs",
        "2",
    ]
    options = {"cwd": folder.path, "env": os.environ | {"TMPDIR": str(scratch)}, "stderr": subprocess.PIPE}
    # The pipe opens once the command has stored its corpus, and then keeps it waiting.
    with subprocess.Popen(command, start_new_session=True, **options) as process, pipe.open("wb"):
        assert list(scratch.glob("calbc-*/*"))
        os.killpg(process.pid, signal.SIGINT)
        # This ends only when every process that shares the command's standard error has.
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not list(scratch.iterdir())
