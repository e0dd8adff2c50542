"""Bounds on input, far above real use. Anything beyond them is refused, never cut to fit."""

MAX_SUBJECTS = 128  #: subjects at once
MAX_OBJECTS = 4096  #: objects a subject
MAX_MESSAGE_BYTES = 256 * 1024  #: bytes in a scene message
MAX_MESH_BYTES = 256 * 1024 * 1024  #: bytes in a `mesh` message
MAX_MESHES = 4096  #: meshes a subject
MAX_TRIANGLES = 4_000_000  #: triangles in a subject's distinct meshes, and thrice as many vertices
MAX_MASK_SIDE = 256  #: cells along a mask's side
MAX_PARENTS = 64  #: parents above an object
MAX_ID_LENGTH = 128  #: characters in an id, none of them a control character
MAX_FEATURES = 64  #: features an object
MAX_CUES = 256  #: guides and triggers a subject
MAX_PERIODS = 64  #: open periods
MAX_CHANNELS = 1024  #: channels a stream
MAX_EXTRA_CHANNELS = 4  #: named values on a gaze sample, such as pupil size
MAX_COORDINATE = 1e9  #: as a coordinate, either way
STEERING_A_SECOND = 1000  #: trial, marker and guide messages a second
