"""Draws the report as pictures."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sensor.core.files import replacing
from sensor.evaluation.predictions import Methods
from sensor.evaluation.report import Report
from sensor.evaluation.truth import Truth

MAX_TIMELINES = 24  # videos; each makes the picture taller
BASELINE_STYLES = {"random": ":", "grid": "--"}


def draw_recall(report: Report, folder: Path) -> None:
    curves = {name: scores for name, scores in report["scores"].items() if "curve" in scores}
    if curves:
        axes = _chart("Average number of proposals a video", "Average recall (%)")
        for name, scores in curves.items():
            _line(axes, name, scores["curve"]["an"], scores["curve"]["ar"], f"{name} (AUC {scores['auc']:.1f})")
        axes.set_title(f"{report['videos']} videos, tIoU {report['tiou'][0]:g} to {report['tiou'][-1]:g}")
        axes.set_xlim(left=0)
        _finish(axes, folder / "ar-an.png")


def draw_localisation(report: Report, folder: Path) -> None:
    curves = {name: row["auc_by_overlap"] for name, row in report["scores"].items() if "auc_by_overlap" in row}
    if curves:
        axes = _chart("Overlap threshold", "AUC (%)")
        for name, curve in curves.items():
            _line(axes, name, list(map(float, curve)), list(curve.values()), name)
        _finish(axes, folder / "localisation.png")


def draw_timeline(truth: Truth, methods: Methods, folder: Path) -> None:
    names, lanes = list(truth.videos)[:MAX_TIMELINES], {"truth": truth.segments} | methods
    figure = Figure((12, 0.5 + len(names) * (0.55 + 0.2 * len(lanes))), layout="constrained")
    for axes, name in zip(figure.subplots(len(names), squeeze=False)[:, 0], names, strict=True):
        for lane, segments in enumerate(lanes.values()):
            bars = [(segment.start, segment.end - segment.start) for segment in segments.get(name, [])]
            colour = f"C{lane - 1}" if lane else "0.3"
            axes.broken_barh(bars, (lane - 0.4, 0.8), facecolor=colour, edgecolor="white", alpha=0.85)
        axes.set_yticks(range(len(lanes)), list(lanes))
        axes.set(xlim=(0, truth.videos[name].duration), ylim=(len(lanes) - 0.5, -0.5))
        axes.set_title(name, loc="left", fontsize=10, parse_math=False)
        axes.tick_params(labelsize=8)
    shown = f" (the first {len(names)} of {len(truth.videos)} videos)" if len(names) < len(truth.videos) else ""
    figure.supxlabel(f"Seconds{shown}", fontsize=10)
    _save(figure, folder / "timeline.png")


def _chart(x: str, y: str) -> Axes:
    axes = Figure((7, 4.5), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
    return axes


def _line(axes: Axes, method: str, x: list[float], y: list[float], label: str) -> None:
    style = BASELINE_STYLES.get(method)
    axes.plot(x, y, style or "-", color="0.4" if style else None, label=label)


def _finish(axes: Axes, path: Path) -> None:
    axes.set_ylim(bottom=0)
    axes.legend()
    assert isinstance(axes.figure, Figure)
    _save(axes.figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
