import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import memory, readers, validation
from benchmarks.scaling import scale
from harmonizer.round_folder import round_folder

_MAX_VALIDATION_RATIO = 4
_MAX_MIB = 1024


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Exits with 1 if a target is missed."
    )
    parser.add_argument("round_dir", type=Path, help="a round folder of gzipped inline IeXML")
    parser.add_argument("--abstracts", type=int, default=15_000)
    parser.add_argument(
        "--readers", action="store_true", help="measure each reader instead, also at ten times the size"
    )
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        if arguments.readers:
            source = round_folder(arguments.round_dir)
            raise SystemExit(not readers.measure(source, Path(folder), arguments.abstracts))
        round = scale(round_folder(arguments.round_dir), Path(folder, "round"), arguments.abstracts)
        print(f"{arguments.abstracts:,} abstracts, {len(round.runs)} runs\n")
        ratio, peak = validation.measure(round, Path(folder)), memory.measure(round, Path(folder))
    print(f"\nValidation: {ratio:.2f} times a bare parse (target: at most {_MAX_VALIDATION_RATIO}).")
    print(f"Memory: {peak:.0f} MiB in the largest process (target: under {_MAX_MIB}).")
    raise SystemExit(ratio > _MAX_VALIDATION_RATIO or peak >= _MAX_MIB)


main()
