"""The chart of a search."""

import itertools
from collections.abc import Sequence

import matplotlib.figure
import matplotlib.ticker


def plot(seconds: Sequence[float | None], default: float | None) -> matplotlib.figure.Figure:
    figure = matplotlib.figure.Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="Trial", ylabel="Time (ms)")
    numbers = [number for number, time in enumerate(seconds, 1) if time]
    times = [1e3 * time for time in seconds if time]
    axes.scatter(numbers, times, s=14, color="0.6", label="Trial")
    axes.step(numbers, list(itertools.accumulate(times, min)), where="post", label="Best so far")
    if default:
        axes.axhline(1e3 * default, color="C1", linestyle="--", label="Default schedule")
    if failed := [number for number, time in enumerate(seconds, 1) if not time]:
        top = axes.get_xaxis_transform()
        axes.plot(failed, [0.98] * len(failed), "x", color="C3", transform=top, label="Failed")
    axes.xaxis.set_major_locator(matplotlib.ticker.MaxNLocator(integer=True))
    if max(times) > 10 * min(times):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
    else:
        axes.set_ylim(0, 1.1 * max(*times, 1e3 * (default or 0)))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure
