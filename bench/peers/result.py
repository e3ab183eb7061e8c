"""Shared by the Python drivers: thread limit, run count and the JSON result line."""

import json
import os
import resource
import statistics
import sys

_stdout = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # whatever the peers print goes to stderr


def limit_threads(threads: int) -> None:
    """Call before importing a peer: its thread pool is sized from the CPUs the process may use."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    os.environ["OMP_NUM_THREADS"] = str(threads)


def runs() -> range:
    return range(max(1, int(os.environ.get("PEERS_RUNS", "3"))))


def peak_rss_mib() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def report(peer: str, workload: str, path: str, threads: int, seconds: list[float], **extra: float) -> None:
    line = {
        "peer": peer,
        "workload": workload,
        "input": os.path.basename(path),
        "threads": threads,
        "runs": len(seconds),
        "seconds_min": min(seconds),
        "seconds_median": statistics.median(seconds),
        "peak_rss_mib": peak_rss_mib(),
        **extra,
    }
    for size, rate in (("triangles", "mtris_per_s"), ("instances", "minstances_per_s")):
        if size in extra:
            line[rate] = extra[size] / min(seconds) / 1e6
    sys.stdout.flush()
    print(
        json.dumps({k: round(v, 4) if isinstance(v, float) else v for k, v in line.items()}), file=_stdout, flush=True
    )
