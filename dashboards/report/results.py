"""The report of `analyze`, made from its tables and, for heat maps, the recordings' scenes."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
import polars as pl

from gazecue.dashboards.plots.results import dwell_plot
from gazecue.dashboards.plots.saccades import main_sequence_plot
from gazecue.dashboards.report.conditions import comparisons
from gazecue.dashboards.report.cues import cue_sections
from gazecue.dashboards.report.exclusions import exclusions
from gazecue.dashboards.report.galleries import scan_paths
from gazecue.dashboards.report.heat_maps import HeatMapReport
from gazecue.dashboards.report.methods import methods
from gazecue.dashboards.report.outline import (
    Folded,
    Listing,
    Part,
    Picture,
    Section,
    Table,
    number,
)
from gazecue.dashboards.report.over_time import looks_over_time, pupil, transitions
from gazecue.dashboards.report.page import write_page
from gazecue.dashboards.report.predictions import (
    MAX_OBJECTS,
    by_trial,
    next_look_sections,
    prediction_sections,
)
from gazecue.engine.settings import Settings
from gazecue.recordings.results.columns import LAYOUTS, dictionary, file_of
from gazecue.recordings.results.folder import FIGURES, REPORT, Manifest, adding
from gazecue.recordings.results.results import Results

_FEWEST_SACCADES = 10
_PREDICTIONS = (
    "Predictions are compared with those of the published model of first attention, “the paper” "
    "(Castellana et al.)."
)
_QUALITY = {
    "duration_s": ("length (s)", ",.0f"),
    "rate_hz": ("rate (Hz)", ".1f"),
    "data_loss": ("lost", ".1%"),
    "repeated": ("repeated", ".1%"),
    "longest_gap_s": ("longest gap (s)", ".2f"),
    "rms_s2s_deg": ("RMS-S2S (°)", ".2f"),
    "std_deg": ("STD (°)", ".2f"),
    "accuracy_deg": ("accuracy (°)", ".2f"),
    "eye_delay_ms": ("eye delay (ms)", ".0f"),
    "fixations": ("fixations", ","),
    "saccades": ("saccades", ","),
    "trials": ("trials", ","),
    "usable_trials": ("usable", ","),
    "first_hits": ("first hits", ","),
}


def write_report(results: Results, heat_maps: Sequence[str] = (), processes: int = 1) -> list[str]:
    """Writes `report.html`, `figures/` and `heat-maps/` into the results' folder.

    `heat_maps` names the objects to map, as `--heat-map` does. Returns what the maps lack.
    More than one process draws sooner, and needs `if __name__ == "__main__":` in a script.
    """
    heat = HeatMapReport(results, [heat_maps] if isinstance(heat_maps, str) else heat_maps)
    summaries, rows = results.summaries, results.table("trials")
    looks = pl.concat([results.table("fixations"), results.table("pursuits")], how="diagonal")
    trials = by_trial(rows)
    predictions = prediction_sections(rows, trials) if rows["probability"].count() else []
    predictions += next_look_sections(results)
    sections = [
        exclusions(results.manifest, summaries.every_span, summaries.averaged),
        _quality(results.table("quality")),
        *comparisons(summaries),
        *heat.sections(),
        *looks_over_time(summaries),
        *pupil(summaries, results.table("pupil")),
        *transitions(summaries),
        *_dwell(summaries.sound(results.table("visits"))),
        *_main_sequence(summaries.sound(results.table("saccades"))),
        *predictions,
        *cue_sections(results),
        *scan_paths(looks, trials),
        _dictionary(results),
        _provenance(results.manifest),
        methods(results, heat.methods() + [_PREDICTIONS] * bool(predictions)),
    ]
    with adding(results.folder, FIGURES) as scratch:
        write_page(scratch / REPORT, "gazecue report", sections, scratch / FIGURES, processes)
    heat.write_files()
    return heat.notes


def _quality(quality: pl.DataFrame) -> Section:
    delay_ms = pl.when(pl.col("eye_delay_from").is_not_null()).then(1000 * pl.col("eye_delay_s"))
    quality = quality.with_columns(eye_delay_ms=delay_ms)
    shown = [name for name in _QUALITY if quality[name].sum() or name == "data_loss"]
    headings, styles = zip(*(_QUALITY[name] for name in shown), strict=True)
    rows = [
        [subject, recording, *map(number, values, styles)]
        for subject, recording, *values in quality.select("subject", "recording", *shown).rows()
    ]
    about = (
        "RMS-S2S and STD are precision within fixations. Accuracy, if it was measured, is the mean "
        "error at markers. Repeated samples equal the one before."
    )
    parts: list[Part] = [Table(["subject", "recording", *headings], rows, 2), about]
    if len(
        unknown := quality.filter(pl.col("eye_delay_from").is_null(), frozen=0, gaze_source="eyes")
    ):
        names = ", ".join(unknown["recording"].unique(maintain_order=True))
        parts.append(f"No eye delay was set or found from head turns, so 0 was used, in {names}.")
    return Section("Data quality", parts)


def _dwell(visits: pl.DataFrame) -> Iterator[Section]:
    objects = (
        visits.group_by("object")
        .agg(dwell_s=pl.sum("duration_s"), visits=pl.len(), subjects=pl.col("subject").n_unique())
        .sort(pl.col("dwell_s").round(6), "object", descending=[True, False])
    )
    if objects.is_empty():
        return
    about = "The summed length of the visits to each object, in trials or not, in usable sessions."
    if len(objects) > MAX_OBJECTS:
        about += f" The {MAX_OBJECTS} looked at longest are drawn."
    rows = [
        [name, f"{dwell_s:.2f}", str(count), f"{dwell_s / count:.3f}", str(subjects)]
        for name, dwell_s, count, subjects in objects.iter_rows()
    ]
    table = Table(["object", "dwell (s)", "visits", "mean visit (s)", "subjects"], rows)
    picture = Picture("Dwell by object", lambda: dwell_plot(objects.head(MAX_OBJECTS)))
    yield Section("Dwell by object", [about, picture, Folded("Every object", [table])])


def _main_sequence(saccades: pl.DataFrame) -> Iterator[Section]:
    sizes = pl.col("amplitude_deg", "peak_speed_deg_s", "duration_s")
    whole = saccades.filter(pl.all_horizontal(sizes > 0), truncated=0)
    if len(whole) >= _FEWEST_SACCADES:
        about = (
            f"Larger saccades are faster and last longer. Of {len(whole):,} whole saccades in "
            f"usable sessions, {whole['suspect'].sum():,} are suspect: no eye could make them. "
            "A low sampling rate lowers peak speeds, and gives durations in steps."
        )
        picture = Picture("The main sequence", lambda: main_sequence_plot(whole))
        yield Section("Saccades", [about, picture])


def _dictionary(results: Results) -> Section:
    parts: list[Part] = [
        "Times are seconds, lengths metres, and axes x right, y up and z forward. An empty cell "
        "means unknown or never, not zero. Capitals stand for a name of yours."
    ]
    for name, layout in LAYOUTS.items():
        if results.has(name):
            table = Table(["column", "meaning"], list(dictionary(name)), 2, wraps=True)
            parts.append(Folded(f"{file_of(name)}: a row for {layout.row}", [table]))
    return Section("Tables and columns", parts)


def _provenance(manifest: Manifest) -> Section:
    files = [file for file in manifest.files if file.is_used]
    about = f"gazecue {manifest.gazecue}. Starting model: {manifest.model}."
    if stored := [file.recording for file in files if file.recorded_model]:
        about += f" These started from the model stored in them: {', '.join(stored)}."
    parts: list[Part] = [about]
    users: dict[bytes, list[str]] = {}
    for file in files:
        shared = file.settings and msgspec.structs.replace(file.settings, subject=None)
        users.setdefault(msgspec.json.encode(shared), []).append(file.recording)
    defaults = _flat(msgspec.json.decode(msgspec.json.encode(Settings())))
    for encoded, names in users.items():
        settings = _flat(msgspec.json.decode(encoded))
        changed = [line for line in settings if line not in defaults]
        who = "Every recording" if len(users) == 1 else ", ".join(names)
        parts.append(f"{who}: the default settings" + (", but for these." if changed else "."))
        parts += [Listing("\n".join(changed))] if changed else []
        parts.append(Folded("All settings", [Listing("\n".join(settings))]))
    order = Table(["recording", "file"], [[file.recording, file.path] for file in files], 2)
    return Section("Settings and version", [*parts, Folded("Files, in the order played", [order])])


def _flat(table: dict[str, Any], prefix: str = "") -> list[str]:
    lines = []
    for key, value in table.items():
        if isinstance(value, dict) and value:
            lines += _flat(value, f"{prefix}{key}.")
        else:
            lines.append(f"{prefix}{key} = {msgspec.json.encode(value).decode()}")
    return lines
