"""`gazecue analyze`: recordings to events, tables and a report."""

from pathlib import Path
from typing import Annotated

import typer

from gazecue.adapters.cores import usable_cores
from gazecue.cli import options
from gazecue.cli.terminal import tell
from gazecue.engine.errors import InputError
from gazecue.recordings.results.collector import collect_rarely

Names = Annotated[
    str | None,
    typer.Option(metavar="PATTERN", help='What file names say, as in "{subject}-{room}".'),
]
Participants = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="A table of the subjects' attributes.")
]


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="XDF files, CSV logs or folders.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    config: options.Config = None,
    rule: options.Rule = None,
    model: options.Model = None,
    subject: options.Subject = None,
    no_calibration: Annotated[
        bool, typer.Option("--no-calibration", help="Do not correct gaze by calibration markers.")
    ] = False,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Save the model that was learnt.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Compare conditions by this attribute. Repeats."),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B*", help="Measure these objects as one. Repeats."),
    ] = None,
    heat_map: Annotated[
        list[str] | None,
        typer.Option(metavar="OBJECT", help="Map these objects, also for each person. Repeats."),
    ] = None,
    names: Names = None,
    participants: Participants = None,
    samples: Annotated[
        bool, typer.Option("--samples", help="Write each gaze sample to samples.parquet.")
    ] = False,
    no_report: Annotated[
        bool, typer.Option("--no-report", help="Skip the report, and summaries not asked for.")
    ] = False,
    hints: Annotated[bool, typer.Option("--hints", help="Write foveation events too.")] = False,
    attention: Annotated[
        bool, typer.Option("--attention", help="Write attention events too.")
    ] = False,
    view: Annotated[bool, typer.Option("--view", help="Write view events too.")] = False,
    processes: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="For figures, and for files if no model learns. [default: as many as pay]",
        ),
    ] = None,
) -> None:
    """Turn recordings into events, tables and a report.

    Files are taken in the order given, and the model learns from one to the next.
    """
    if heat_map and no_report:
        raise InputError("heat maps are part of the report; drop --heat-map or --no-report")
    collect_rarely()

    from gazecue.cli.analyze_progress import analyze_with_progress, closing_line
    from gazecue.engine.session.outputs import Outputs
    from gazecue.recordings.results.design import Design, read_groups
    from gazecue.recordings.results.request import make_request

    request = make_request(
        files,
        tell,
        Outputs(hints=hints, attention=attention, view=view),
        Design.of(read_groups(group or []), by, names, participants),
        config=config,
        settings={"gaze": {"calibration": False}} if no_calibration else None,
        rule=rule.value if rule else None,
        subject=subject,
        model=model,
        save_model_to=save_model,
        processes=processes,
        samples=samples,
        summaries=None if no_report else True,
    )
    try:
        results = analyze_with_progress(request, out)
    except KeyboardInterrupt:
        tell(f"Interrupted; nothing in {out} was changed.")
        raise
    if not no_report:
        from gazecue.dashboards.report.results import write_report

        for note in write_report(results, heat_map or (), processes or usable_cores()):
            tell(note)
    tell(closing_line(results))
    if results.failed:
        raise typer.Exit(2)
