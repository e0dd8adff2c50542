"""Where a VR user is looking, and what will draw their eye next.

Each name here is imported when it is first used, so that an app's client never loads numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazecue.adapters.client import Client as Client
    from gazecue.adapters.subscriber import Subscriber as Subscriber
    from gazecue.engine.detectors.detector import detect as detect
    from gazecue.engine.detectors.protocol import Detector as Detector
    from gazecue.engine.errors import InputError as InputError
    from gazecue.engine.geometry.candidates import Candidate as Candidate
    from gazecue.engine.model.classifier import FirstLookClassifier as FirstLookClassifier
    from gazecue.engine.model.protocol import Model as Model
    from gazecue.live import LiveEngine as LiveEngine
    from gazecue.recordings.analysis import analyze as analyze
    from gazecue.recordings.analysis import predict as predict
    from gazecue.recordings.explaining import explain as explain
    from gazecue.recordings.results.results import Results as Results

__version__ = "0.2.0"

_HOMES = {
    "Candidate": "engine.geometry.candidates",
    "Client": "adapters.client",
    "Detector": "engine.detectors.protocol",
    "FirstLookClassifier": "engine.model.classifier",
    "InputError": "engine.errors",
    "LiveEngine": "live",
    "Model": "engine.model.protocol",
    "Results": "recordings.results.results",
    "Subscriber": "adapters.subscriber",
    "analyze": "recordings.analysis",
    "detect": "engine.detectors.detector",
    "explain": "recordings.explaining",
    "predict": "recordings.analysis",
}
__all__ = [*_HOMES, "__version__"]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'gazecue' has no attribute {name!r}")
        return getattr(importlib.import_module(f"gazecue.{_HOMES[name]}"), name)
