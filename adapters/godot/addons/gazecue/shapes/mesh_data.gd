extends RefCounted
## What has been read from a mesh since it last changed, so that a thousand chairs read theirs once.

const Surface := preload("../core/surface.gd")

signal outdated

static var _known := {} # weak references, by the mesh's instance id

var mesh: Mesh
var name: String

var _id: int
var _surface_count: int
var _arrays := {}
var _blend_shapes := {}
var _surfaces := {}


static func of(its_mesh: Mesh) -> RefCounted:
	if its_mesh == null:
		return null
	var count := its_mesh.get_surface_count() # first, since it builds a primitive that has changed
	var known: WeakRef = _known.get(its_mesh.get_instance_id())
	var data: RefCounted = known.get_ref() if known else null
	if data and data._surface_count != count: # clearing a mesh gives no signal
		data.outdate()
		data = null
	return data if data else new(its_mesh)


func _init(its_mesh: Mesh) -> void:
	mesh = its_mesh
	name = mesh.resource_name if mesh.resource_name else mesh.get_class()
	_id = mesh.get_instance_id()
	_surface_count = mesh.get_surface_count()
	_known[_id] = weakref(self)
	mesh.changed.connect(outdate)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _id:
		_known.erase(_id)


func outdate() -> void:
	if _id:
		_known.erase(_id)
		_id = 0
		mesh.changed.disconnect(outdate)
		outdated.emit()


## A surface's arrays, with indices always. Empty if it has no triangles.
func arrays(index: int) -> Array:
	if not _arrays.has(index):
		var kind: int = mesh.surface_get_primitive_type(index) if mesh is ArrayMesh else Mesh.PRIMITIVE_TRIANGLES
		if mesh is ImmediateMesh:
			kind = RenderingServer.mesh_get_surface(mesh.get_rid(), index)["primitive"]
		_arrays[index] = _triangles(mesh.surface_get_arrays(index), kind) if kind >= Mesh.PRIMITIVE_TRIANGLES else []
	return _arrays[index]


## The vertices of each of a surface's blend shapes.
func blend_shapes(index: int) -> Array:
	if not _blend_shapes.has(index):
		var shapes := mesh.surface_get_blend_shape_arrays(index)
		_blend_shapes[index] = shapes.map(func(shape: Array) -> PackedVector3Array: return shape[Mesh.ARRAY_VERTEX])
	return _blend_shapes[index]


func surface(index: int, into_bones: Array[Transform3D] = []) -> Surface:
	if not _surfaces.has([index, into_bones]):
		_surfaces[[index, into_bones]] = Surface.new(name, arrays(index), into_bones)
	return _surfaces[[index, into_bones]]


static func _triangles(all: Array, kind: int) -> Array:
	if all.is_empty() or not all[Mesh.ARRAY_VERTEX] is PackedVector3Array:
		return []
	var kept := []
	kept.resize(Mesh.ARRAY_MAX)
	for field: int in [Mesh.ARRAY_VERTEX, Mesh.ARRAY_TEX_UV, Mesh.ARRAY_BONES, Mesh.ARRAY_WEIGHTS]:
		kept[field] = all[field]
	var corners: PackedInt32Array = all[Mesh.ARRAY_INDEX] if all[Mesh.ARRAY_INDEX] else PackedInt32Array(range(all[Mesh.ARRAY_VERTEX].size()))
	if kind == Mesh.PRIMITIVE_TRIANGLE_STRIP:
		var strip := corners
		corners = PackedInt32Array()
		for at in strip.size() - 2:
			corners.append_array(strip.slice(at, at + 3))
	kept[Mesh.ARRAY_INDEX] = corners
	return kept if corners.size() >= 3 and corners.size() % 3 == 0 else []
