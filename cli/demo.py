"""`gazecue demo`: the engine and the monitor, on simulated viewers."""

from typing import Annotated

import typer

from gazecue.cli import options
from gazecue.engine.limits import MAX_SUBJECTS


def command(
    subjects: Annotated[
        int, typer.Option(min=1, max=MAX_SUBJECTS, metavar="N", help="How many to simulate.")
    ] = 4,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed, the same people.")] = 0,
    config: options.Config = None,
    rule: options.Rule = None,
    model: options.Model = None,
    publish: options.Publish = options.DEFAULT_ENDPOINT,
    insecure: options.Insecure = False,
    headless: options.Headless = False,
    duration: options.Duration = None,
) -> None:
    """Simulated subjects through the real engine. Needs no headset."""
    from gazecue.cli.service import Service
    from gazecue.engine.live.runtime import serve
    from gazecue.engine.session.outputs import Outputs
    from gazecue.engine.settings import settings_from
    from gazecue.recordings.formats.model_file import load_model

    settings = settings_from(options.user_settings(config, rule))
    group = load_model(model, settings.model)
    group.check_eccentricity(settings.gaze.eccentricity_from)
    with Service("demo", publish, insecure, headless) as service:
        with service.starting():
            from gazecue.adapters.first_start import prepare_kernels
            from gazecue.engine.live.demo import Demo
            from gazecue.engine.simulation.demo import demo_viewers

            prepare_kernels(settings, group.learns)
        outputs = Outputs(hints=True, attention=True, view=True, is_heard=service.publisher.wants)
        demo = Demo(demo_viewers(subjects, seed), settings, group, outputs)
        service.run(serve(demo, service.sinks), duration)
