"""`gazecue fit`: trials to a model, with the first paper's statistics."""

import contextlib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gazecue.cli import options
from gazecue.cli.terminal import tell
from gazecue.engine.errors import InputError


class Keep(StrEnum):
    """The choices of `--keep`."""

    cued = "cued"
    onset = "onset"


class Levels(StrEnum):
    """The choices of `--levels`."""

    nominal = "nominal"
    measured = "measured"


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Tables of trials, recordings, logs, or folders."),
    ],
    out: Annotated[Path, typer.Option(metavar="MODEL.json", help="Where to save the model.")],
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write a page, plots and data sets.")
    ] = None,
    depth: Annotated[bool, typer.Option("--depth", help="Put depth in the saved model.")] = False,
    no_size: Annotated[bool, typer.Option("--no-size", help="Fit without size.")] = False,
    feature: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Put an app's feature in it. Repeats.")
    ] = None,
    keep: Annotated[
        list[Keep] | None,
        typer.Option(help="Use cued trials, or those with gaze on an object at onset. Repeats."),
    ] = None,
    levels: Annotated[
        Levels | None, typer.Option(help="The GLM's data set. [default: nominal, if known]")
    ] = None,
    test: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Score on these trials. Repeats.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Score by this too. Repeats.")
    ] = None,
    score: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Score this model too. Repeats.")
    ] = None,
    resamples: Annotated[
        int, typer.Option(min=200, max=100_000, metavar="N", help="Of subjects, for intervals.")
    ] = 1000,
    no_ensemble: Annotated[
        bool, typer.Option("--no-ensemble", help="Skip the stacking ensemble, the slowest part.")
    ] = False,
    config: options.Config = None,
    rule: options.Rule = None,
) -> None:
    """Fit the first-look model to trials, and give the statistics of Castellana et al."""
    from gazecue.recordings.fitting.fitted_model import Terms, fit_model
    from gazecue.recordings.fitting.load import load_trials
    from gazecue.recordings.fitting.selection import find_column, select_trials
    from gazecue.recordings.formats.model_file import load_model, save_model
    from gazecue.recordings.results.folder import STUDY_FILES, check_model_target, replacing
    from gazecue.recordings.results.tables import SUBJECT_ATTRIBUTE, TRIAL_ATTRIBUTE

    inputs = [*files, *(test or [])]
    protected = [*inputs, *map(Path, score or []), *filter(None, [config])]
    check_model_target(out, protected, [report / name for name in STUDY_FILES] if report else [])
    models = {name: load_model(name) for name in score or []}
    user_settings = options.user_settings(config, rule)
    terms, kept = Terms(not no_size, depth, tuple(feature or ())), keep or []
    fitted = fit_model(load_trials(files, user_settings, _analyze, tell), terms, kept)

    from gazecue.dashboards.report.fit import fit_sections
    from gazecue.dashboards.report.text import as_text
    from gazecue.recordings.fitting.analyses import PaperAnalyses, check_grouping

    study = PaperAnalyses(
        fitted, levels.value if levels else None, resamples, not no_ensemble, models=models
    )
    if levels == "nominal" and study.nominal is None:
        raise InputError("the trials carry no nominal levels; send `nominal` in `trial_start`")
    if test:
        table = load_trials(test, user_settings, _analyze, tell)
        study.test = select_trials(table, terms.columns(table), kept)
        if study.test.looks.is_empty():
            raise InputError(f"none of the {len(study.test.trials)} test trial(s) can be scored")
    looks = (study.test or fitted.selection).looks
    prefixes = ("", TRIAL_ATTRIBUTE, SUBJECT_ATTRIBUTE)
    study.by = list(dict.fromkeys(find_column(looks, name, prefixes) for name in by or []))
    for column in study.by:
        check_grouping(looks, column)
    with contextlib.ExitStack() as stack:
        if report:
            from gazecue.dashboards.report.fit_folder import write_fit_folder

            scratch = stack.enter_context(replacing(report, STUDY_FILES, protected))
        save_model(fitted.model, out)
        tell(f"Saved the model to {out}")
        sections = []
        for section in fit_sections(study):
            print(as_text(section), flush=True)
            sections.append(section)
        if report:
            write_fit_folder(scratch, study, sections, inputs)
    if report:
        tell(f"The report is {report / 'fit.html'}")


def _analyze(user_settings: dict[str, Any], recordings: list[Path], folder: Path) -> None:
    from gazecue.cli.analyze_progress import analyze_with_progress
    from gazecue.engine.session.outputs import Outputs
    from gazecue.recordings.results.inputs import find_inputs
    from gazecue.recordings.results.request import Request

    request = Request(
        find_inputs(recordings, tell, user_settings), user_settings, None, Outputs(status=False)
    )
    if analyze_with_progress(request, folder).failed:
        raise InputError("no model was fitted, because it would lack those recordings")
