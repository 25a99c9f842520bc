"""What the comparisons share. Each side is a process that does one piece of work when told to.

They take turns, so all meet the same state of the machine, and none runs while another is timed.
"""

import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED_DATA = Path(os.environ.get("GOSHAWK_SHARED", ROOT.parent / "shared")) / "data"
SPINNING_SECONDS = 0.3  # OpenMP's threads spin for 0.2 s after their work
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}


class Contender:
    """A process that answers each line with numbers, of which the first is seconds."""

    quiet_from = 0.0  # when the last one to answer has come to rest

    def __init__(
        self,
        name: str,
        command: Sequence[object],
        threads: int,
        malloc: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        counts = {"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **counts, **(malloc or {})},
            text=True,
        )

    def ask(self, request: str = "") -> list[float]:
        assert self.process.stdin and self.process.stdout
        time.sleep(max(self.quiet_from - time.perf_counter(), 0))
        print(request, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        Contender.quiet_from = time.perf_counter() + SPINNING_SECONDS
        if not answer:
            sys.exit(f"error: {self.name} stopped with status {self.process.wait()}")
        return [float(word) for word in answer.split()]

    def peak_gigabytes(self) -> float:
        """Of resident memory, so far."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9

    def finish(self) -> None:
        self.process.communicate()
        if self.process.returncode != 0:
            sys.exit(f"error: {self.name} ended with status {self.process.returncode}")


def take_turns(
    contenders: Sequence[Contender], warm_up: int, turns: int, request: str = ""
) -> dict[str, list[list[float]]]:
    """Each contender's answers after the warm-up, by its name."""
    answers = [[contender.ask(request) for contender in contenders] for _ in range(warm_up + turns)]
    return {
        contender.name: [turn[place] for turn in answers[warm_up:]]
        for place, contender in enumerate(contenders)
    }


def summary(values: Sequence[float]) -> str:
    if not values:
        return ""
    median = statistics.median(values)
    digits = 2 if median < 10 else 1 if median < 100 else 0
    spread = f" ({min(values):.{digits}f}-{max(values):.{digits}f})" if len(values) > 1 else ""
    return f"{median:.{digits}f}{spread}"


def python_script(name: str) -> list[object]:
    return [sys.executable, "-W", "ignore", ROOT / "benchmarks" / name]


def as_words(settings: Mapping[str, object]) -> list[object]:
    return [word for pair in settings.items() for word in pair]


def shared_data(name: str) -> Path:
    path = SHARED_DATA / name
    if not path.exists():
        sys.exit(f"error: {path} is not there. Set GOSHAWK_SHARED to the folder that has data/.")
    return path


def processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.split(":")[1].strip()
    return platform.machine()
