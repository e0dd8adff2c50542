extends "reader.gd"
## Reads a MultiMesh or a GridMap. Copies are merged into a few meshes, which are made coarser if
## they would be too large. A MultiMesh's go one by one, if they are few and move or are too large.

const Coarsening := preload("coarsening.gd")

const MAX_TRIANGLES := 1_000_000 # a quarter of what the engine takes
const FEWEST_TRIANGLES := 12 # of a copy: a box has as many
const TRIANGLES_A_MESH := 20_000 # so that a change to one copy does not send all again
const MAX_SEPARATE := 500 # parts
const MAX_ALL_SEPARATE := 2000 # half of the engine's objects
const MOVING_CHANGES := 3 # after so many, copies are taken to move

static var _all_separate := 0

var _meshes: Array[MeshData] = []
var _separate := 0
var _changes := 0


## By mesh, where its copies are drawn in a GridMap.
static func cells_by_mesh(cells: Array) -> Dictionary:
	var copies := {}
	for at in range(0, cells.size(), 2):
		copies.get_or_add(cells[at + 1], []).append(cells[at])
	return copies


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		_all_separate -= _separate


func styles(_camera: Camera3D) -> PackedInt32Array:
	var found := PackedInt32Array()
	for data in _meshes:
		for index in data.mesh.get_surface_count():
			found.append(_style_of(Materials.of(visual, data.mesh, index)) & (Entry.Style.GLASS | Entry.Style.CUT_OUT))
	found.append(Entry.Style.GLASS) # of the box that stands for too many
	return found


func holes() -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	for data in _meshes:
		found.append_array(_holes_of(data.mesh))
	return found


func form() -> Array:
	var meshes := []
	if visual is MultiMeshInstance3D:
		meshes = [visual.multimesh.mesh] if visual.multimesh else []
	elif visual.mesh_library:
		meshes = Array(visual.mesh_library.get_item_list()).map(visual.mesh_library.get_item_mesh)
	_meshes.assign(meshes.filter(is_instance_valid).map(MeshData.of))
	return _meshes.duplicate()


func pose() -> Variant:
	if not visual is MultiMeshInstance3D:
		return visual.get_meshes()
	var many: MultiMesh = visual.multimesh
	if _meshes.is_empty() or many.instance_count == 0 or many.transform_format != MultiMesh.TRANSFORM_3D:
		return []
	many.get_instance_transform(0) # makes Godot keep the buffer, rather than ask the GPU each time
	var count := many.instance_count if many.visible_instance_count < 0 else many.visible_instance_count
	return [many.buffer, count, 12 + 4 * (int(many.use_colors) + int(many.use_custom_data))]


func prepare(its_pose: Variant) -> Callable:
	var sources := [] # for each slot: [mesh, surface or null, whether it faces the viewer]
	var triangles := 0
	for data in _meshes:
		var is_used: bool = visual is MultiMeshInstance3D or data.mesh in its_pose
		for index in data.mesh.get_surface_count():
			var surface := data.surface(index) if is_used and data.arrays(index) else null
			sources.append([data.mesh, surface, Materials.style(Materials.of(visual, data.mesh, index)) & Entry.Style.FACING])
			triangles += surface.triangle_count() if surface else 0
	var boxes := {}
	for data in _meshes:
		boxes[data.mesh] = data.mesh.get_aabb()
	if not visual is MultiMeshInstance3D:
		return func() -> Reading: return _read(sources, boxes, cells_by_mesh(its_pose), false, true)
	if its_pose.is_empty():
		return super(its_pose)
	_all_separate -= _separate
	var parts: int = its_pose[1] * sources.size() * (3 if sources.any(func(source: Array) -> int: return source[2]) else 1)
	var is_better_apart: bool = _changes >= MOVING_CHANGES or its_pose[1] * triangles > MAX_TRIANGLES
	_separate = parts if is_better_apart and parts <= mini(MAX_SEPARATE, MAX_ALL_SEPARATE - _all_separate) else 0
	_changes += 1
	_all_separate += _separate
	var mesh := _meshes[0].mesh
	var is_apart := _separate > 0
	return func() -> Reading: return _read(sources, boxes, {mesh: _transforms.callv(its_pose)}, is_apart, false)


func replaces_meshes() -> bool:
	return visual is MultiMeshInstance3D and _separate == 0


static func _transforms(buffer: PackedFloat32Array, count: int, stride: int) -> Array:
	var copies := []
	for at in range(0, mini(count * stride, buffer.size()), stride):
		var columns: Array[Vector3] = []
		for column in range(at, at + 4):
			columns.append(Vector3(buffer[column], buffer[column + 4], buffer[column + 8]))
		copies.append(Transform3D(columns[0], columns[1], columns[2], columns[3]))
	return copies


static func _read(sources: Array, boxes: Dictionary, copies: Dictionary, is_apart: bool, is_grid: bool) -> Reading:
	var reading := Reading.new()
	for mesh: Mesh in copies:
		for copy: Transform3D in copies[mesh]:
			reading.include(copy * boxes.get(mesh, AABB()))
	var drawn := {} # by slot
	for slot in sources.size():
		if sources[slot][1] and copies.get(sources[slot][0]):
			drawn[slot] = _crossed(copies[sources[slot][0]]) if sources[slot][2] else copies[sources[slot][0]]
	var allowed := MAX_TRIANGLES if is_apart else _triangles_a_copy(sources, drawn)
	if allowed == 0:
		reading.parts.append(Part.new(null, sources.size()))
		reading.parts[0].box = reading.box
		reading.problem = "has too many copies to send even coarsely, so gaze goes through it"
		return reading
	for slot: int in drawn:
		var surface: Surface = sources[slot][1]
		if is_apart:
			for copy: Transform3D in drawn[slot]:
				reading.parts.append(Part.new(surface, slot))
				reading.parts[-1].offset = copy
			continue
		if surface.triangle_count() > allowed:
			surface = Coarsening.within(surface, allowed)
			reading.problem = "has over %d triangles, so the engine gets coarser copies" % MAX_TRIANGLES
		for some: Array in _in_groups(drawn[slot], ceili(float(TRIANGLES_A_MESH) / surface.triangle_count()), is_grid):
			reading.parts.append(Part.new(surface.with_copies(some), slot))
	return reading


# The most that a copy may have for all to fit, or 0 if that is too few to keep a shape.
static func _triangles_a_copy(sources: Array, drawn: Dictionary) -> int:
	var allowed := MAX_TRIANGLES
	while allowed >= FEWEST_TRIANGLES:
		var total := 0
		for slot: int in drawn:
			total += drawn[slot].size() * mini(sources[slot][1].triangle_count(), allowed)
		if total <= MAX_TRIANGLES:
			return allowed
		allowed = mini(int(allowed * 0.9), allowed - 1)
	return 0


# Billboards are many and each turns, so each goes as three that cross and look alike from all sides.
static func _crossed(copies: Array) -> Array:
	var crossed := []
	for copy: Transform3D in copies:
		for third in 3:
			crossed.append(copy.rotated_local(Vector3.UP, third * PI / 3))
	return crossed


# A GridMap's groups end at certain cells, so that taking one cell out leaves the other groups alone.
static func _in_groups(copies: Array, usual_size: int, is_grid: bool) -> Array:
	if copies.size() <= usual_size:
		return [copies]
	var groups := [[]]
	for index in copies.size():
		if groups[-1] and (hash(copies[index].origin) if is_grid else index) % usual_size == 0:
			groups.append([])
		groups[-1].append(copies[index])
	return groups
