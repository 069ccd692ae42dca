"""The typical position, size and ink of training images, to which the browser normalises a drawing."""

from dataclasses import dataclass

import numpy as np

MAX_SAMPLE_IMAGES = 2_000
# Ink on a pixel that is nearly always blank has a huge z-score, which would outweigh the rest of a drawing.
MAX_Z_SCORE = 3.0


@dataclass(frozen=True, eq=False)
class Framing:
    """Statistics of the images; the moments are medians. Lengths are in pixels, from the top left corner."""

    background: float  # the value of a pixel without ink
    foreground: float  # the value of a pixel full of ink
    centre: tuple[float, float]  # (x, y) of the centre of mass
    spread: tuple[float, float]  # the standard deviations of the ink along x, without the slant, and along y
    slant: float  # the regression slope of x on y
    ink: float  # the total, in full pixels
    max_ink: np.ndarray  # (side²,): each pixel's ink at MAX_Z_SCORE

    def to_ink(self, values: np.ndarray) -> np.ndarray:
        """Rescale pixel values so that the background is 0 and the foreground is 1."""
        return (values - self.background) / (self.foreground - self.background)


def compute_framing(pixels: np.ndarray, indices: np.ndarray, side: int) -> Framing:
    """Measure `pixels` (images, columns), whose columns are at the row-major `indices` of a `side` × `side` image."""
    low, high = float(pixels.min()), float(pixels.max())
    high = high if high > low else low + 1
    pixels = pixels[:: len(pixels) // MAX_SAMPLE_IMAGES + 1]
    y, x = np.array(np.divmod(indices, side)) + 0.5
    radius = np.hypot(x - side / 2, y - side / 2)
    is_inverted = pixels[:, radius >= np.quantile(radius, 0.8)].mean() > (low + high) / 2
    background, foreground = (high, low) if is_inverted else (low, high)

    ink = (pixels - background) / (foreground - background)
    totals = ink.sum(axis=1)
    mass = ink / np.maximum(totals, 1e-9)[:, None]
    mean_x, mean_y = mass @ x, mass @ y
    covariance = mass @ (x * y) - mean_x * mean_y
    variance_y = np.maximum(mass @ y**2 - mean_y**2, 1e-9)
    variance_x = np.maximum(mass @ x**2 - mean_x**2 - covariance**2 / variance_y, 1e-9)
    statistics = [mean_x, mean_y, np.sqrt(variance_x), np.sqrt(variance_y), covariance / variance_y, totals]
    centre_x, centre_y, spread_x, spread_y, slant, total = np.median(statistics, axis=1).tolist()
    max_ink = np.zeros(side**2, np.float32)
    max_ink[indices] = ink.mean(axis=0) + MAX_Z_SCORE * ink.std(axis=0)
    return Framing(background, foreground, (centre_x, centre_y), (spread_x, spread_y), slant, total, max_ink)
