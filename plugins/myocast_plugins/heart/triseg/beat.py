"""What an output's formula can read of the steady beats: arrays of [heart, baseline and each day]."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import myocast_kernels as kernel

PERCENTS = 100


class Beat:
    """Without a result it answers with ones and notes what was asked, which is then what the kernel measures."""

    def __init__(self, growing: Sequence[str]) -> None:
        self.growing = growing
        self.probes: dict[tuple[str, str], int] = {}
        self.traced: dict[str, int] = {}
        self.result: kernel.Result | None = None
        self.bsa: Any = 1.0
        self.long_axis_share: Any = 1.0

    def read(self, signal: str, reduction: str) -> Any:
        index = self.probes.setdefault((signal, reduction), len(self.probes))
        return 1.0 + index if self.result is None else self.result.readings[..., index].astype(float)

    def sample(self, signal: str, percent: int) -> Any:
        index = self.traced.setdefault(signal, len(self.traced))
        return 1.0 if self.result is None else self.result.traces[..., index, percent - 1].astype(float)

    def heart(self, name: str) -> Any:
        return 1.0 if self.result is None else self.result.heart[..., kernel.HEART_REPORT.index(name)].astype(float)

    def growth(self, name: str, patch: str) -> Any:
        if self.result is None:
            return 1.0
        if patch not in self.growing:
            return np.full(self.result.heart.shape[:2], 0.0 if name.startswith("stimulus") else 1.0)
        return self.result.growth[..., self.growing.index(patch), kernel.PATCH_REPORT.index(name)].astype(float)
