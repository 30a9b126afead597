"""PyTorch, torch.compile, JAX and CuPy, for benches/gpu. A job's answer is the mean of its outputs' digests."""

import functools
import math
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import cupy
import jax
import jax.numpy as jnp
import numpy
import torch
from serve import Request, Timing, serve, timed, timing

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax.config.update("jax_enable_x64", True)

TYPES = {
    "u8": torch.uint8,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}

# A job returns the outputs that its digest adds up, and then any others.
Job = Callable[[Any, int], tuple[list[Any], ...]]

SHARED: dict[str, Job] = {
    "sum": lambda x, axis: ([x.sum(axis)],),
    "mean": lambda x, axis: ([x.mean(axis)],),
    "argmin": lambda x, axis: ([x.argmin(axis)],),
    "argmax": lambda x, axis: ([x.argmax(axis)],),
}


def torch_stats(x: torch.Tensor, axis: int, with_extremes: bool) -> tuple[list[Any], ...]:
    """The variance and the mean, and perhaps the extremes."""
    variance, mean = torch.var_mean(x, axis, correction=0)
    return [variance, *(torch.aminmax(x, dim=axis) if with_extremes else [])], [mean]


TORCH: dict[str, Job] = SHARED | {
    "sum": lambda x, axis: ([x.sum(axis, dtype=torch.float32 if x.element_size() == 2 else None)],),
    "min": lambda x, axis: ([x.amin(axis)],),
    "max": lambda x, axis: ([x.amax(axis)],),
    "minmax": lambda x, axis: (list(torch.aminmax(x, dim=axis)),),
    "welford": lambda x, axis: torch_stats(x, axis, False),
    "stats": lambda x, axis: torch_stats(x, axis, True),
    "logsumexp": lambda x, axis: ([x.logsumexp(axis)],),
    "norm2": lambda x, axis: ([torch.linalg.vector_norm(x, dim=axis)],),
    "nansum": lambda x, axis: ([x.nansum(axis)],),
}
# Each takes a size too. Only the first is timed, and the second gives its digest.
SIZED: dict[str, tuple[Callable[[Any, int], Any], Callable[[Any], Any]]] = {
    "top": (lambda x, k: x.topk(k), lambda top: top.values.double().sum(-1).mean()),
    "histogram": (lambda x, bins: torch.histc(x, bins, 0, 4), lambda counts: counts[7]),
}


def quantise(x: torch.Tensor, axis: int) -> torch.Tensor:
    """By each row's greatest magnitude."""
    return (x.float() / (x.abs().amax(axis, keepdim=True).float() / 127)).round().to(torch.int8)


# Each has a result for each element, and takes an axis and a size. Its digest is their mean magnitude.
Each = Callable[[Any, int, int], Any]
SCANS: dict[str, Each] = {
    "running-sum": lambda x, axis, _: x.cumsum(axis),
    "running-logsumexp": lambda x, axis, _: x.logcumsumexp(axis),
    "rolling-max": lambda x, _, width: x.unfold(0, width, 1).amax(1),
    "rolling-variance": lambda x, _, width: x.unfold(0, width, 1).var(1, correction=0),
}
MAPS: dict[str, Each] = {
    "softmax": lambda x, axis, _: x.softmax(axis),
    "layer-norm": lambda x, *_: torch.nn.functional.layer_norm(x, x.shape[1:], x[0], x[0], 1e-5),
    "rms-norm": lambda x, *_: torch.nn.functional.rms_norm(x, x.shape[1:], x[0], 1e-5),
    "quantise": lambda x, axis, _: quantise(x, axis),
}
JAX_SCANS: dict[str, Each] = {
    "running-sum": lambda x, axis, _: x.cumsum(axis),
    "running-logsumexp": lambda x, axis, _: jax.lax.cumlogsumexp(x, axis),
    "rolling-max": lambda x, _, width: jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (width,), (1,), "VALID"),
}
# The peers' windows cost their width.
WIDEST_WINDOW = 1000
CUPY: dict[str, Job] = SHARED | {"min": lambda x, axis: ([x.min(axis)],), "max": lambda x, axis: ([x.max(axis)],)}
JAX: dict[str, Job] = CUPY | {
    "sum": lambda x, axis: ([x.sum(axis, dtype=jnp.float32 if x.itemsize == 2 else None)],),
    "minmax": lambda x, axis: ([x.min(axis), x.max(axis)],),
    "welford": lambda x, axis: ([x.var(axis)], [x.mean(axis)]),
    "stats": lambda x, axis: ([x.var(axis), x.min(axis), x.max(axis)], [x.mean(axis)]),
    "logsumexp": lambda x, axis: ([jax.nn.logsumexp(x, axis)],),
    "norm2": lambda x, axis: ([jnp.linalg.norm(x, axis=axis)],),
    "nansum": lambda x, axis: ([jnp.nansum(x, axis)],),
}


@functools.lru_cache(maxsize=1)
def load(path: str, type_name: str) -> torch.Tensor:
    """The file's elements, on the GPU."""
    return torch.from_numpy(numpy.fromfile(path, numpy.uint8)).cuda().view(TYPES[type_name])


def wait(result: Any) -> None:
    """Waits for any of the libraries."""
    jax.block_until_ready(result)
    torch.cuda.synchronize()


def measure(name: str, call: Callable[[], tuple[list[Any], ...]]) -> Timing:
    """Times one peer."""
    parts = call()[0]
    wait(parts)
    return timing(name, timed(call, wait), sum(torch.from_dlpack(part).double().mean().item() for part in parts))


def first_calls(x: torch.Tensor) -> Iterator[Timing]:
    """The first call of a new reduction, after another has loaded each compiler."""
    in_cupy, in_jax = cupy.from_dlpack(x), jnp.from_dlpack(x)

    def with_cupy(zero: str) -> Any:
        return cupy.ReductionKernel("T x", "T y", f"x * x + {zero}", "a + b", "y = a", "0", "squares")(in_cupy)

    def with_jax(zero: str) -> Any:
        return jax.jit(lambda x: jax.lax.reduce(x * x, jnp.float32(0), lambda a, b: a + b + float(zero), (0,)))(in_jax)

    for name, call in [("cupy", with_cupy), ("jax", with_jax)]:
        for _ in range(2):
            # The time makes a source that no cache has seen.
            start = time.perf_counter()
            result = float(call(f"{time.time_ns() % 10**6}e-30"))
        yield timing(name, time.perf_counter() - start, result)


def each_element(job: str, x: torch.Tensor, axis: int, size: int) -> Iterator[Timing]:
    """Times the peers of a scan, a window or a map."""
    calls = {"torch": functools.partial((SCANS | MAPS)[job], x, axis, size)}
    if job in MAPS:
        torch.compiler.reset()
        calls["compile"] = functools.partial(torch.compile(MAPS[job], dynamic=False), x, axis, size)
    if job in JAX_SCANS:
        calls["jax"] = functools.partial(jax.jit(lambda x: JAX_SCANS[job](x, axis, size)), jnp.from_dlpack(x))
    for name, call in calls.items():
        yield timing(name, timed(call, wait), torch.from_dlpack(call()).double().abs().mean().item())


def answer(request: Request) -> Iterator[Timing]:
    """Times every peer that has the job."""
    job, shape, axis, start = (request[key] for key in ("job", "shape", "axis", "start"))
    x = load(request["path"], request["type"])[start : start + math.prod(shape)].view(shape)
    if job == "first-call":
        yield from first_calls(x)
        return
    if job in SCANS | MAPS and request["size"] <= WIDEST_WINDOW:
        yield from each_element(job, x, axis, request["size"])
    if job in SIZED:
        call, digest = functools.partial(SIZED[job][0], x, request["size"]), SIZED[job][1]
        yield timing("torch", timed(call, lambda _: torch.cuda.synchronize()), float(digest(call())))
    if job in TORCH and (x.is_floating_point() or job in ("sum", "min", "argmax")):
        yield measure("torch", lambda: TORCH[job](x, axis))
        if request["compile"]:
            torch.compiler.reset()
            compiled = torch.compile(lambda x: TORCH[job](x, axis), dynamic=False)
            yield measure("compile", lambda: compiled(x))
    if job in JAX and start == 0:
        in_jax, jitted = jnp.from_dlpack(x), jax.jit(lambda x: JAX[job](x, axis))
        yield measure("jax", lambda: jitted(in_jax))
    if job in CUPY and x.element_size() != 2:
        in_cupy = cupy.from_dlpack(x)
        yield measure("cupy", lambda: CUPY[job](in_cupy, axis))


serve(answer)
