"""Loads the profiles, and matches mappings to streams.

To add a device, add a file to `profiles/` with `version = 1` and a mapping for each of its streams,
each with a `profile` name and the `labels` or `name` that identify the stream. Then add a test to
`tests/adapters/devices/test_profiles.py` that builds such a stream from known gaze, and gets that
gaze back. No other code names a profile.
"""

import functools
import re
from importlib import resources
from typing import Any, Literal

import msgspec

from gazecue.engine.errors import InputError
from gazecue.engine.streams.channels import find_channel, find_channels, folded
from gazecue.engine.streams.description import StreamDescription
from gazecue.engine.streams.mapping import CHANNEL_COUNTS, Pointing, StreamMapping


class _ProfileFile(msgspec.Struct, forbid_unknown_fields=True):
    """The content of one file in `profiles/`."""

    version: Literal[1]
    streams: list[StreamMapping]


@functools.cache
def profiles() -> dict[str, StreamMapping]:
    """Every profile, by name. A new file in `profiles/` is found without being listed."""
    found = {}
    for file in sorted(
        (resources.files(__package__) / "profiles").iterdir(), key=lambda file: file.name
    ):
        if file.name.endswith(".toml"):
            for mapping in msgspec.toml.decode(file.read_bytes(), type=_ProfileFile).streams:
                found[mapping.profile or file.name] = mapping
    return found


def profile_named(name: str) -> StreamMapping:
    if name.lower() not in profiles():
        raise InputError(f"there is no profile {name!r}; there are {', '.join(profiles())}")
    return profiles()[name.lower()]


def fits_pattern(pattern: str, text: str) -> bool:
    """Whether text fits a pattern with * and ?, in any letter case."""
    # Not fnmatch: stream names hold square brackets.
    expression = re.escape(pattern.strip()).replace(r"\*", ".*").replace(r"\?", ".")
    return re.fullmatch(expression, text, re.IGNORECASE | re.DOTALL) is not None


def _conditions(mapping: StreamMapping, description: StreamDescription) -> list[bool]:
    """Whether each condition that the mapping sets holds, labels aside."""
    results = [
        fits_pattern(pattern, getattr(description, key))
        for key in ("name", "type", "source_id", "hostname", "uid")
        if (pattern := getattr(mapping, key)) is not None
    ]
    if mapping.channel_count is not None:
        results.append(mapping.channel_count == description.channel_count)
    return results


def may_match(mapping: StreamMapping, description: StreamDescription) -> bool:
    """Whether it matches as far as can be told without labels, which a resolver leaves out."""
    return all(_conditions(mapping, description))


def matches(mapping: StreamMapping, description: StreamDescription) -> bool:
    """Whether a mapping applies to a stream."""
    labels = set(map(folded, description.labels))
    has_labels = all(folded(label) in labels for label in mapping.labels or ())
    return has_labels and may_match(mapping, description)


def _has(description: StreamDescription, channels: Any, count: int = 1) -> bool:
    try:
        if count > 1 or isinstance(channels, tuple):
            find_channels(description, channels, count)
        elif channels is not None:
            find_channel(description, channels)
    except InputError:
        return False
    return True


def _fitted_part(part: Pointing | None, description: StreamDescription) -> Pointing | None:
    if not part or not _has(description, getattr(part, part.form), CHANNEL_COUNTS[part.form][-1]):
        return None
    places = [key for key in ("origin", "position") if getattr(part, key, None)]
    missing = {key: None for key in places if not _has(description, getattr(part, key), 3)}
    return msgspec.structs.replace(part, **missing)


def fitted(profile: StreamMapping, description: StreamDescription) -> StreamMapping:
    """A profile without the optional things that this version of its export lacks."""
    extras = {name: c for name, c in (profile.channels or {}).items() if _has(description, c)}
    changes: dict[str, Any] = {"channels": extras or None}
    if description.is_log:
        keys = "gaze", "left", "right", "head"
        parts = {key: _fitted_part(getattr(profile, key), description) for key in keys}
        if any(parts[key] for key in keys[:3]):
            changes |= parts
        if not _has(description, profile.object):
            changes["object"] = None
        if profile.trials and not _has(description, profile.trials.condition):
            changes["trials"] = msgspec.structs.replace(profile.trials, condition=None)
    return msgspec.structs.replace(profile, **changes)


def profile_for(description: StreamDescription) -> StreamMapping | None:
    """The matching profile with the most conditions."""
    matching = [
        mapping
        for mapping in profiles().values()
        if (mapping.time is not None) == description.is_log and matches(mapping, description)
    ]
    best = max(matching, key=lambda m: len(_conditions(m, description)), default=None)
    return best and fitted(best, description)
