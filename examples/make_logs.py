"""Writes a recording's gaze as two logs to practise on: python make_logs.py session.xdf

varjo.csv has the columns of Varjo Base's export, and unknown.csv those of a lab's own Unity script.
"""

import sys
from pathlib import Path

import polars as pl

import gazecue

samples = gazecue.analyze(sys.argv[1], samples=True).table("samples")
samples = samples.filter(pl.col("head_x_m").is_not_null())
seconds = pl.col("stamp") - pl.col("stamp").first()
is_tracked = pl.col("eye_x").is_not_null()


def vector(column: str, label: str, axes: str = "xyz") -> list[pl.Expr]:
    return [pl.col(column.format(axis)).fill_null(0).alias(label.format(axis)) for axis in axes]


varjo = samples.select(
    (seconds * 1e9).cast(int).alias("raw_timestamp"),
    (is_tracked * 2).alias("status"),
    *vector("eye_{}", "gaze_forward_{}"),
    (is_tracked * 3).alias("left_status"),
)
unknown = samples.select(
    (seconds * 1000).alias("Millis"),
    pl.col("trial").alias("Trial"),
    is_tracked.alias("EyeValid"),
    *vector("eye_{}", "EyeDir.{}"),
    *vector("head_{}_m", "CamPos.{}"),
    *vector("head_rotation_{}", "CamRot.{}", "xyzw"),
    pl.col("object").alias("HitObject"),
)
for name, log in ("varjo.csv", varjo), ("unknown.csv", unknown):
    with Path(name).open("xb") as file:  # never over a file of yours
        log.write_csv(file, float_precision=5)
