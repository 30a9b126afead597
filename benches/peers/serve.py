"""The loop and the clock that both sets of Python peers share."""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

Request = dict[str, Any]
Timing = dict[str, Any]


def timed(call: Callable[[], Any], wait: Callable[[Any], Any] = lambda _: None) -> float:
    """The median seconds a call, over five batches of about 5 ms."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
        wait(result)
        return (time.perf_counter() - start) / calls

    batch(1)
    once = batch(1)
    return once if once > 0.2 else statistics.median(batch(math.ceil(0.005 / once)) for _ in range(5))


def timing(name: str, seconds: float, answer: float) -> Timing:
    """One peer's part of a reply."""
    return {"name": name, "seconds": seconds, "answer": answer if math.isfinite(answer) else None}


def serve(answer: Callable[[Request], Iterable[Timing]]) -> None:
    """Answers each line of the input."""
    for line in sys.stdin:
        print(json.dumps(list(answer(json.loads(line)))), flush=True)
