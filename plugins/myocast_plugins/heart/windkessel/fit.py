"""The three-element Windkessel, Z(ω) = Rc + Rd / (1 + iωRdC), and the separation of waves."""

from typing import NamedTuple

import numpy as np

from myocast.contracts import Array
from myocast_plugins.heart.windkessel.beats import Unusable

GRID = np.linspace(-1, 1, 25)
SEARCH_WIDTH = np.log(300)  # RdC is sought within this factor of the beat's length
ZOOMS = 4


class Fit(NamedTuple):
    rc: float
    rd: float
    compliance: float
    pressure: Array


def fit(flow: Array, pressure: Array, seconds: float, beats: int, distal_pressure: float = 0) -> Fit:
    """Least squares on pressure. For a given RdC the resistances enter linearly, so only RdC is searched."""
    q, p = np.fft.rfft(flow), np.fft.rfft(pressure - distal_pressure)
    omega = 2 * np.pi * np.arange(len(q)) / seconds
    counted = np.where((omega == 0) | (2 * np.arange(len(q)) == len(flow)), 1, 2)  # Parseval's weights
    power, cross = counted * abs(q) ** 2, counted * p * q.conj()
    start = centre = np.log(seconds / beats)
    half_width = SEARCH_WIDTH
    for _ in range(ZOOMS):
        decays = np.exp(centre + half_width * GRID)
        damping = 1 / (1 + np.outer(decays, omega) ** 2)
        shared, direct = damping @ power, cross.real.sum()
        distal = damping @ cross.real - decays * (damping @ (omega * cross.imag))
        rc = np.maximum((direct - distal) / (power.sum() - shared), 0)
        rd = distal / shared - rc
        best = np.argmax(rc * direct + rd * distal)
        centre, half_width = np.log(decays[best]), half_width * (GRID[1] - GRID[0])
    if rd[best] <= 0 or abs(centre - start) > 0.99 * SEARCH_WIDTH:
        raise Unusable("no fit: no positive resistances and compliance explain it. Are the two signals in step?")
    impedance = rc[best] + rd[best] / (1 + 1j * omega * decays[best])
    return Fit(rc[best], rd[best], decays[best] / rd[best], distal_pressure + np.fft.irfft(impedance * q, len(flow)))


def backward_share(flow: Array, pressure: Array, impedance: float, beats: int) -> float:
    """Of the waves' power, from the first harmonic up."""
    q, p = np.fft.rfft(flow)[beats:], np.fft.rfft(pressure)[beats:]
    forward, backward = (abs(p + impedance * q) ** 2).sum(), (abs(p - impedance * q) ** 2).sum()
    return float(backward / (forward + backward))
