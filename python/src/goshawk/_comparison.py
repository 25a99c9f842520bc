"""Comparing runs."""

from goshawk import _core
from goshawk._jobs import run_job
from goshawk._report import Report
from goshawk._settings import PathLike, Settings, encoded, path_of, words_of


class Comparison(Report):
    """What `compare_runs --json` prints, as a dict. Printed, it is that program's text."""


def compare(
    *runs: PathLike,
    data: PathLike | None = None,
    output: PathLike | None = None,
    settings: Settings | None = None,
) -> Comparison:
    """Scores runs on one data set, and says whether the later ones are better than the first.

    Args:
        runs: The folders of two runs or more, or their weights.
        data: The labelled set; by default the last run's validation set.
        output: A folder for a page with their curves. Without it, nothing is written.
        settings: Config keys with their values, for all of them.
    """
    words = words_of(settings, {"DATASETS.TEST": None if data is None else [path_of(data)]})
    given = [encoded(run) for run in runs], words, encoded(output or "")
    return Comparison.of(*run_job(lambda stop: _core.compare(stop, *given)))
