"""NumPy, and Polars where it is installed, for benches/cpu. A job's answer is the mean of its outputs."""

import functools
import importlib.util
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy
from serve import Request, Timing, serve, timed, timing

TYPES = {"u8": "u1", "i32": "i4", "i64": "i8", "f16": "f2", "f32": "f4", "f64": "f8"}


def log_sum_exp(x: numpy.ndarray, axis: int) -> Any:
    """With one temporary array."""
    top = x.max(axis, keepdims=True)
    shifted = numpy.subtract(x, top, dtype=None if x.dtype.kind == "f" else float)
    return numpy.log(numpy.exp(shifted, out=shifted).sum(axis)) + top.squeeze(axis)


NUMPY: dict[str, Callable[[Any, int], Any]] = {
    "sum": lambda x, axis: numpy.add.reduce(x, axis, "f4" if x.dtype == "f2" else None),
    "product": numpy.multiply.reduce,
    "min": numpy.minimum.reduce,
    "max": numpy.maximum.reduce,
    "minmax": lambda x, axis: x.min(axis) + x.max(axis),
    "and": numpy.bitwise_and.reduce,
    "or": numpy.bitwise_or.reduce,
    "xor": numpy.bitwise_xor.reduce,
    "mean": lambda x, axis: x.mean(axis),
    "argmin": lambda x, axis: x.argmin(axis),
    "argmax": lambda x, axis: x.argmax(axis),
    "welford": lambda x, axis: x.var(axis, "f4" if x.dtype == "f2" else None),
    "logsumexp": log_sum_exp,
    "norm2": lambda x, _: numpy.linalg.norm(x),
    "nansum": numpy.nansum,
    "stats": lambda x, axis: x.min(axis) + x.max(axis) + x.var(axis),
    "covariance": lambda x, _: numpy.cov(x, x, ddof=0)[0, 1],
}
POLARS: dict[str, Callable[[Any], Any]] = {
    "sum": lambda x: x.sum(),
    "min": lambda x: x.min(),
    "max": lambda x: x.max(),
    "minmax": lambda x: x.min() + x.max(),
    "mean": lambda x: x.mean(),
    "argmin": lambda x: x.arg_min(),
    "argmax": lambda x: x.arg_max(),
    "welford": lambda x: x.var(0),
}


def softmax(x: numpy.ndarray, axis: int) -> numpy.ndarray:
    """With no array but the result."""
    shares = x - x.max(axis, keepdims=True)
    numpy.exp(shares, out=shares)
    return numpy.divide(shares, shares.sum(axis, keepdims=True), out=shares)


def layer_norm(x: numpy.ndarray, axis: int) -> numpy.ndarray:
    """The first row serves as the weight and the bias."""
    normal = x - x.mean(axis, keepdims=True)
    normal /= numpy.sqrt(numpy.square(normal).mean(axis, keepdims=True) + 1e-5)
    normal *= x[0]
    return numpy.add(normal, x[0], out=normal)


@functools.cache
def times(count: int) -> Any:
    """One for each element, as a Polars series."""
    return sys.modules["polars"].Series(numpy.arange(count)).set_sorted()


# Each has a result for each element, and its digest is their mean magnitude.
# Each takes an axis and a width.
EACH: dict[str, dict[str, Callable[[Any, int, int], Any]]] = {
    "numpy": {
        "running-sum": lambda x, axis, _: numpy.add.accumulate(x, axis),
        "running-max": lambda x, axis, _: numpy.maximum.accumulate(x, axis),
        "running-logsumexp": lambda x, axis, _: numpy.logaddexp.accumulate(x, axis),
        "softmax": lambda x, axis, _: softmax(x, axis),
        "layer-norm": lambda x, axis, _: layer_norm(x, axis),
        "quantise": lambda x, axis, _: numpy.rint(x / (abs(x).max(axis, keepdims=True) / 127)).astype("i1"),
    },
    "polars": {
        "running-sum": lambda x, *_: x.cum_sum(),
        "running-max": lambda x, *_: x.cum_max(),
        "running-average": lambda x, *_: x.ewm_mean(alpha=0.01, adjust=False),
        "rolling-sum": lambda x, _, width: x.rolling_sum(width, min_samples=1),
        "rolling-mean": lambda x, _, width: x.rolling_mean(width, min_samples=1),
        "rolling-mean-by-time": lambda x, _, width: x.rolling_mean_by(times(len(x)), f"{width}i"),
        "rolling-max": lambda x, _, width: x.rolling_max(width, min_samples=1),
        "rolling-variance": lambda x, _, width: x.rolling_var(width, min_samples=1, ddof=0),
    },
    "bottleneck": {
        "rolling-sum": lambda x, axis, width: sys.modules["bottleneck"].move_sum(x, width, 1, axis),
        "rolling-mean": lambda x, axis, width: sys.modules["bottleneck"].move_mean(x, width, 1, axis),
        "rolling-max": lambda x, axis, width: sys.modules["bottleneck"].move_max(x, width, 1, axis),
        "rolling-variance": lambda x, axis, width: sys.modules["bottleneck"].move_var(x, width, 1, axis),
    },
}


@functools.lru_cache(maxsize=1)
def load(path: str, type_name: str) -> numpy.ndarray:
    """The file's elements."""
    return numpy.fromfile(path, TYPES[type_name])


def measure(name: str, call: Callable[[], Any]) -> Timing:
    """Times one peer."""
    return timing(name, timed(call), float(numpy.mean(call(), dtype=float)))


def key_sums(x: numpy.ndarray, keys: numpy.ndarray) -> Iterator[Timing]:
    """Polars and DuckDB, where they are installed, each on a table of its own."""
    if importlib.util.find_spec("polars"):
        frame = importlib.import_module("polars").DataFrame({"x": x, "key": keys})
        yield measure("polars", lambda: frame.group_by("key").sum()["x"].to_numpy())
    if importlib.util.find_spec("duckdb"):
        database = importlib.import_module("duckdb").connect(config={"threads": os.environ["POLARS_MAX_THREADS"]})
        database.register("arrays", {"x": x, "key": keys})
        database.execute("CREATE TABLE t AS FROM arrays")
        query = "SELECT avg(total) FROM (SELECT sum(x) AS total FROM t GROUP BY key)"
        yield measure("duckdb", lambda: database.execute(query).fetchall())


def answer(request: Request) -> Iterator[Timing]:
    """Times every peer that has the job and the type."""
    job, shape, axis, start = (request[key] for key in ("job", "shape", "axis", "start"))
    if request["type"] not in TYPES:
        return
    x = load(request["path"], request["type"])[start:]
    strides = [stride * x.itemsize for stride in request["strides"]] if "strides" in request else None
    x = numpy.ndarray(shape, x.dtype, x, strides=strides)
    # Polars would copy any other view before its clock starts.
    is_list = x.ndim == 1 and x.flags.contiguous
    if isinstance(axis, list):
        axis = None if len(axis) == x.ndim else tuple(axis)
    if job == "segment-sums":
        offsets = numpy.fromfile(request["offsets"], "i4")[:-1].astype(numpy.intp)
        yield measure("numpy", lambda: numpy.add.reduceat(x, offsets))
    if job == "key-sums":
        yield from key_sums(x, numpy.fromfile(request["offsets"], "u8"))
    for name, jobs in EACH.items():
        if job in jobs and (name != "polars" or is_list) and importlib.util.find_spec(name):
            module = importlib.import_module(name)
            call = functools.partial(jobs[job], module.Series(x) if name == "polars" else x, axis, request["size"])
            yield timing(name, timed(call), float(numpy.abs(numpy.asarray(call())).mean(dtype=float)))
    if job in NUMPY and not (job.startswith("arg") and isinstance(axis, tuple)):
        yield measure("numpy", lambda: NUMPY[job](x, axis))
    if job in POLARS and is_list and x.dtype != "f2" and importlib.util.find_spec("polars"):
        series = importlib.import_module("polars").Series(x)
        yield measure("polars", lambda: POLARS[job](series))


numpy.seterr(all="ignore")
serve(answer)
