"""A few steps of training a small language model, on one GPU after another.

Run as `python3 - GPUS TOKENS`; with 0 GPUs it trains on the processor. Every device starts from the
same weights and data and uses only deterministic kernels, so sound GPUs of one model agree in every
bit. Each result is a line of JSON after the mark.
"""

import hashlib
import json
import math
import struct
import sys
import time
from typing import Any, Dict, List

MARK = "gpu-nhc-train "
VOCABULARY = 64
CONTEXT = 64
LAYERS = 2
WARM_STEPS = 3
TIMED_STEPS = 12


def say(**fields: Any) -> None:
    print(MARK + json.dumps(fields), flush=True)


try:
    import torch
except (ImportError, OSError) as trouble:
    say(unavailable=f"PyTorch cannot be imported ({trouble})")
    sys.exit(0)


def initial_weights(width: int) -> List[torch.Tensor]:
    block = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    shapes = [(VOCABULARY, width), *block * LAYERS, (width, VOCABULARY)]
    return [torch.randn(rows, columns) / math.sqrt(rows) for rows, columns in shapes]


def normalised(x: torch.Tensor) -> torch.Tensor:
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6)


def loss_of(weights: List[torch.Tensor], text: torch.Tensor, future: torch.Tensor) -> torch.Tensor:
    """Tokens are one-hot, as the gradient of an indexed lookup is summed in no fixed order."""
    x = text[:, :-1] @ weights[0]
    for at in range(1, 1 + 4 * LAYERS, 4):
        query, key, value = (normalised(x) @ weights[at]).chunk(3, -1)
        scores = query @ key.transpose(1, 2) / math.sqrt(x.shape[-1]) + future
        x = x + scores.softmax(-1) @ value @ weights[at + 1]
        x = x + (normalised(x) @ weights[at + 2]).relu() @ weights[at + 3]
    return -((normalised(x) @ weights[-1]).log_softmax(-1) * text[:, 1:]).sum(-1).mean()


def train(device: torch.device, start: List[torch.Tensor], text: torch.Tensor) -> Dict[str, Any]:
    weights = [weight.clone().to(device).requires_grad_() for weight in start]
    future = torch.full((CONTEXT, CONTEXT), -1e9).triu(1).to(device)
    text = text.to(device)
    optimiser = torch.optim.Adam(weights, lr=0.05 / weights[0].shape[1])
    losses = []
    seconds = []
    for _ in range(WARM_STEPS + TIMED_STEPS):
        began = time.perf_counter()
        optimiser.zero_grad()
        loss = loss_of(weights, text, future)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())  # which waits for the device
        seconds.append(time.perf_counter() - began)

    # Integer sums, so that one flipped bit in any weight shows.
    sums = [int(weight.detach().cpu().view(torch.int32).long().sum()) for weight in weights]
    packed = struct.pack(f"{len(losses)}d{len(sums)}q", *losses, *sums)
    finite = all(map(math.isfinite, losses))
    return {
        "finite": finite,
        "first_loss": losses[0] if finite else 0.0,
        "last_loss": losses[-1] if finite else 0.0,
        "digest": hashlib.sha256(packed).hexdigest()[:16],
        "tokens_per_s": len(text) * CONTEXT / sorted(seconds[WARM_STEPS:])[TIMED_STEPS // 2],
    }


def main(gpus: int, tokens: int) -> None:
    if gpus and torch.cuda.device_count() != gpus:
        say(unavailable=f"PyTorch {torch.__version__} sees {torch.cuda.device_count()} of {gpus} GPUs")
        return
    say(version=str(torch.__version__))
    torch.use_deterministic_algorithms(True)
    torch.manual_seed(0)

    # The model grows with the batch, so that a step's time is the device's and not Python's.
    start = initial_weights(min(max(tokens // 16, 32), 1024))
    firsts = torch.randint(VOCABULARY, (max(tokens // CONTEXT, 1), 1))
    text = torch.eye(VOCABULARY)[(firsts + 7 * torch.arange(CONTEXT + 1)) % VOCABULARY]
    for index in range(max(gpus, 1)):
        say(gpu=index, started=True)
        try:
            say(gpu=index, **train(torch.device(f"cuda:{index}" if gpus else "cpu"), start, text))
        except RuntimeError as error:
            say(gpu=index, error=(str(error) or type(error).__name__).splitlines()[0])


main(int(sys.argv[1]), int(sys.argv[2]))
