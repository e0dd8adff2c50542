"""Reports on one headset's set-up in words, with the setting that corrects each problem."""

import msgspec

from gazecue.engine.gaze.eye_delay import estimate_eye_delay
from gazecue.engine.settings import Settings
from gazecue.engine.streams.marker_looks import mirrored_at_markers
from gazecue.engine.streams.plausibility import Finding
from gazecue.recordings.reading.checks import looks_at_markers
from gazecue.recordings.reading.recording import RecordedHeadset

_NEGLIGIBLE_S = 0.01  # a degree of error at 100 deg/s


class SetupReport(msgspec.Struct):
    """What a subject's data shows about its plausibility, axes and eye delay."""

    subject: str
    eye_delay_s: float | None = None  # as estimated; None without clear evidence
    mirrored: list[str] = []  # the engine's axes along which the gaze seems to be reversed
    findings: list[str] = []
    is_plausible: bool = True  # false if other commands would refuse it as it is read


def report_findings(subject: str, findings: list[Finding]) -> SetupReport:
    return SetupReport(
        subject,
        mirrored=[axis for finding in findings for axis in finding.mirrored],
        findings=[finding.in_full() for finding in findings],
        is_plausible=all(finding.severity != "wrong" for finding in findings),
    )


def report_setup(
    recorded: RecordedHeadset, findings: list[Finding], settings: Settings
) -> SetupReport:
    headset = recorded.headset
    report = report_findings(headset.subject, [f for f in findings if f.subject == headset.subject])
    if (
        any(f.stops_analysis for f in findings if f.subject == headset.subject)
        or headset.gaze_source != "eyes"
    ):
        return report
    if at_markers := mirrored_at_markers(looks_at_markers(recorded)):
        report.findings.append(f"Looks at markers show no mirror in {' or '.join(at_markers)}.")
    else:
        report.findings.append("No look at an off-centre marker, which would confirm the axes.")
    if not len(recorded.outline.head):
        return report
    delay = estimate_eye_delay(recorded.samples())
    if delay is None:
        report.findings.append(
            "No estimate of the eye delay: too few head turns on a held target. To measure it, "
            "look at one spot and shake the head for ten seconds."
        )
        return report
    report.eye_delay_s = round(delay.seconds, 3) + 0.0
    finding = (
        f"Eye delay: about {report.eye_delay_s * 1000:.0f} ms, from {delay.evidence_s:.0f} s of "
        f"head turns ({round(delay.lowest_s * 1000)} to {round(delay.highest_s * 1000)} fit)."
    )
    set_s = headset.eye_delay_s if settings.gaze.eye_delay_s is None else settings.gaze.eye_delay_s
    if abs(max(delay.seconds, 0) - (set_s or 0.0)) > _NEGLIGIBLE_S:
        in_use = "None" if set_s is None else f"{set_s * 1000:.0f} ms"
        finding += (
            f" {in_use} is set. To have it from the first sample:\n\n"
            f"[gaze]\neye_delay_s = {max(report.eye_delay_s, 0)}\n"
        )
    report.findings.append(finding)
    return report
