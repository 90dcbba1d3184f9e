"""Tunes an f32 matmul of odd shape, and times it beside the default schedule and OpenBLAS.

The peer is the OpenBLAS in NumPy. All three are called from Python in turn, each allocates its
result, and the best time of each counts: CPU time on one thread, else wall-clock time. Records are
kept, so a run that is cut off goes on where it was. Run it with PYTHONPATH=build/python. Exits 1
below 0.95 times OpenBLAS.
"""

import argparse
import importlib
import math
import operator
import os
import sys
import time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=[509, 521, 499], metavar="SIZE")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--plot", metavar="FILE")
    flags = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = str(flags.threads)  # It is read on import.
    np, nform = importlib.import_module("numpy"), importlib.import_module("nform")

    rows, columns, depth = flags.shape
    random = np.random.default_rng(0)
    a, b = random.random((rows, depth), np.float32), random.random((depth, columns), np.float32)
    tuned, default = (nform.jit(operator.matmul, fma=True, threads=flags.threads) for _ in "12")
    start = time.monotonic()
    tuning = nform.tune(tuned, a, b, trials=flags.trials)
    print(f"{len(tuning.trials)} trials, {time.monotonic() - start:.0f} s in this run")
    print(f"{tuning.verdict.name}: {dict(tuning.best.params) or 'the default schedule'}")
    if flags.plot:
        tuning.plot(flags.plot)
    np.testing.assert_allclose(tuned(a, b), a @ b, rtol=1e-4)

    rivals = {"tuned": tuned, "default": default, "OpenBLAS": np.matmul}
    best = dict.fromkeys(rivals, math.inf)
    is_serial = flags.threads == 1
    clock = time.process_time if is_serial else time.perf_counter
    for _ in range(100 if is_serial else 8):
        for name, function in rivals.items():
            # The threads of the last rival spin for a while before they sleep.
            time.sleep(0 if is_serial else 0.25)
            for _ in range(2 if is_serial else 10):
                start = clock()
                function(a, b)
                best[name] = min(best[name], clock() - start)
    for name, seconds in best.items():
        rate = 2e-9 * rows * columns * depth / seconds
        ratio = best["OpenBLAS"] / seconds
        print(f"{name}: {1e3 * seconds:.2f} ms, {rate:.0f} GFLOP/s, {ratio:.2f} times OpenBLAS")
    return int(best["OpenBLAS"] / best["tuned"] < 0.95)


if __name__ == "__main__":
    sys.exit(main())
