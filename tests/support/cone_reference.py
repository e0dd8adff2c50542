"""Cone casting as docs/using/point-clouds.md defines it, in plain NumPy over every point."""

import numpy as np

RINGS, NEAR_M = 32, 0.05


def middles(ring):
    """Of a ring's sectors, which are equal steps along the edges of a diamond."""
    steps = (np.arange(4 * (2 * ring + 1)) + 0.5) / (2 * ring + 1)
    along = np.interp(steps, range(5), [1, 1j, -1, -1j, 1])
    return along / np.abs(along) * (ring + 0.5)


def reference_weights(cloud, frame, error_deg, duration_s, sigmas=3.0, depth_m=0.005):
    linear = frame[:, :3]
    x, y, d = linear @ cloud.columns + frame[:, 3:]
    p = np.hypot(x, y)
    sigma = d * np.tan(np.radians(error_deg))
    patch = cloud.radii * np.linalg.norm(linear, axis=0).max()
    weights = np.zeros(len(d))

    near = np.flatnonzero((d >= NEAR_M) & (p < sigmas * sigma + patch))
    d, p, sigma = d[near], p[near], sigma[near]
    width = sigmas * sigma / RINGS
    across, reach = (x[near] + 1j * y[near]) / width, patch[near] / width
    is_inside = p < sigmas * sigma
    inside = np.flatnonzero(is_inside)
    ring = (p[inside] / width[inside]).astype(int)
    u, v = across[inside].real, across[inside].imag
    cosine = u / np.maximum(np.abs(u) + np.abs(v), 1e-300)
    turn = np.where(v >= 0, 1 - cosine, 3 + cosine)
    sector = 4 * ring**2 + np.minimum((turn * (2 * ring + 1)).astype(int), 8 * ring + 3)

    by_depth = np.lexsort((d[inside], sector))
    own_sector, firsts = np.unique(sector[by_depth], return_index=True)
    covering = np.r_[inside[by_depth[firsts]], np.flatnonzero(~is_inside)]
    own_sector = np.r_[own_sector, np.full(len(covering) - len(own_sector), -1)]
    spreads = np.einsum("ai,nij,aj->an", linear, cloud.scatters[near[covering]], linear)
    slope = np.zeros(len(near))
    slope[covering] = np.minimum(0.75 + 7 * spreads[2] / (spreads.sum(axis=0) + 1e-300), 3)
    fronts = np.zeros(4 * RINGS**2, int)
    for k in np.unique(ring):
        is_close = np.abs(np.abs(across[covering]) - k - 0.5) <= np.maximum(reach[covering], 0.51)
        close, sectors = covering[is_close], np.arange(4 * k**2, 4 * (k + 1) ** 2)
        gap = np.abs(middles(k)[:, None] - across[close])
        covers = (gap <= reach[close]) | (sectors[:, None] == own_sector[is_close])
        hides_beyond = np.where(covers, d[close] + slope[close] * gap * width[close], np.inf)
        fronts[sectors] = close[hides_beyond.argmin(axis=1)]

    front = fronts[sector]
    aside_m = np.abs(across[inside] - across[front]) * width[front]
    seen = inside[d[inside] <= d[front] + depth_m + slope[front] * aside_m]
    gaussian = np.exp(-(p[seen] ** 2) / (2 * sigma[seen] ** 2))
    weights[near[seen]] = duration_s / np.sqrt(2 * np.pi * sigma[seen] ** 2) * gaussian
    return weights
