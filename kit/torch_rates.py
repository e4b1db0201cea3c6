"""PyTorch's rate of copying within a device, and of its best BF16 matrix product.

Run as `python3 torch_rates.py DEVICE SIDE`, with the side of the largest matrix. It prints one line
of JSON. A copy counts what is read and what is written, as gpu-nhc's figure does.
"""

import json
import sys
import time
from typing import Any, Callable, Dict, Optional

TIMED_S = 0.25
TRIES = 3

try:
    import torch
except (ImportError, OSError) as trouble:
    print(json.dumps({"unavailable": f"it cannot be imported ({trouble})"}))
    sys.exit(0)


def seconds_for(work: Callable[[], object], times: int, device: str) -> float:
    began = time.perf_counter()
    for _ in range(times):
        work()
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - began


def best_seconds(work: Callable[[], object], device: str) -> float:
    """For one call, among enough of them that starting and waiting do not count."""
    seconds_for(work, 1, device)
    times = 1
    while seconds_for(work, times, device) < TIMED_S / 2:
        times *= 2
    return min(seconds_for(work, times, device) for _ in range(TRIES)) / times


def copy_gb_s(device: str, side: int) -> float:
    source = torch.rand(side * side, device=device)
    target = torch.empty_like(source)
    moved = 2 * 4 * side * side
    return moved / best_seconds(lambda: target.copy_(source), device) / 1e9


def product_tflop_s(device: str, rows: int, inner: int, columns: int) -> float:
    """On random values: zeros draw less power, and so run faster than real work."""
    left = torch.randn(rows, inner, device=device, dtype=torch.bfloat16)
    right = torch.randn(columns, inner, device=device, dtype=torch.bfloat16).t()
    result = torch.empty(rows, columns, device=device, dtype=torch.bfloat16)
    seconds = best_seconds(lambda: torch.mm(left, right, out=result), device)
    return 2 * rows * inner * columns / seconds / 1e12


def loaded_nccl() -> Optional[str]:
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        return next((line[line.index("/") :].strip() for line in maps if "/libnccl.so" in line), None)


def measure(device: str, side: int) -> Dict[str, Any]:
    if device == "cuda" and not torch.cuda.is_available():
        return {"unavailable": f"version {torch.__version__} finds no CUDA device"}
    found: Dict[str, Any] = {"memory_gb_s": copy_gb_s(device, side)}
    # Before Ampere, BF16 is emulated, and gpu-nhc measures another format.
    if device != "cuda" or torch.cuda.get_device_capability()[0] >= 8:
        shapes = [(side // part,) * 3 for part in (4, 2, 1)] + [(side // 8, side, side // 2)]
        by_shape = {"x".join(map(str, shape)): product_tflop_s(device, *shape) for shape in shapes}
        found.update(tflop_s=max(by_shape.values()), by_shape=by_shape)
    return found


if __name__ == "__main__":
    rates = measure(sys.argv[1], int(sys.argv[2]))
    print(json.dumps({"version": torch.__version__, "nccl": loaded_nccl(), **rates}))
