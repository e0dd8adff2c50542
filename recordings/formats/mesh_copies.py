"""Keeps each mesh once in a recording. Later copies only name the first, by its digest.

A mesh that has bent keeps its vertices, and names only its triangles and holes.
"""

from collections.abc import Iterable
from typing import TypeVar, cast

from msgspec.structs import replace

from gazecue.engine.errors import InputError
from gazecue.engine.geometry.meshes import digest_of, triangles_digest
from gazecue.engine.messages import Mesh, Message
from gazecue.engine.samples import Stamped
from gazecue.engine.session.start import SessionStart

AnyMessage = TypeVar("AnyMessage", bound=Message)


class WrittenMeshes:
    """The meshes that one file holds so far."""

    def __init__(self) -> None:
        self.digests: frozenset[str] = frozenset()

    def shortened(self, message: AnyMessage) -> AnyMessage:
        """What to write for a message: itself, unless it is a mesh that the file has."""
        if not isinstance(message, Mesh) or (digest := _digest(message)) is None:
            return message
        if digest in self.digests:
            return cast(AnyMessage, Mesh(message.id, [], [], message.axes, digest))
        triangles = triangles_digest(message)
        has_bent, self.digests = triangles in self.digests, self.digests | {digest, triangles}
        if has_bent and message.vertices:
            return cast(
                AnyMessage, replace(message, triangles=[], same_as=triangles, uvs=None, mask=None)
            )
        return message


def restore_meshes(sessions: Iterable[tuple[SessionStart | None, list[Stamped]]]) -> None:
    """Put the whole mesh in place of each copy, in the starts and messages of a file's sessions."""
    parts = [(start.declared if start else [], scene) for start, scene in sessions]
    messages = [each for declared, scene in parts for each in (*declared, *(m for _, m in scene))]
    meshes = [each for each in messages if type(each) is Mesh]
    if not any(each.same_as for each in meshes):
        return
    written = [each for each in meshes if not each.same_as and _digest(each)]
    unbent = {triangles_digest(each): each for each in written}
    bent = {
        id(each): replace(unbent[each.same_as], id=each.id, vertices=each.vertices, axes=each.axes)
        for each in meshes
        if each.same_as and each.same_as in unbent
    }
    whole = {_digest(each): each for each in (*written, *bent.values())}

    def restored(message: AnyMessage) -> AnyMessage:
        if not (isinstance(message, Mesh) and message.same_as and message.same_as in whole):
            return cast(AnyMessage, bent.get(id(message), message))
        mesh = replace(whole[message.same_as], id=message.id, axes=message.axes)
        vars(mesh)["digest"] = message.same_as
        return cast(AnyMessage, mesh)

    for declared, scene in parts:
        declared[:] = map(restored, declared)
        scene[:] = [Stamped(due, restored(message)) for due, message in scene]


def _digest(message: Mesh) -> str | None:
    try:
        return digest_of(message)
    except InputError:
        return None
