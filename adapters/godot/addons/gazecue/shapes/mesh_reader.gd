extends "reader.gd"
## Reads a mesh or CSG shape, with its skin, its blend shapes, or its points as a soft body.

var data: MeshData

var _frames := {} # by bind


static func mesh_of(node: Node3D) -> Mesh:
	if node is CSGShape3D:
		var made: Array = node.get_meshes()
		return made[1] if made else null
	return node.mesh if node is MeshInstance3D else null


func styles(_camera: Camera3D) -> PackedInt32Array:
	var mesh := data.mesh if data else null
	var found := PackedInt32Array()
	for index in mesh.get_surface_count() if mesh else 0:
		found.append(_style_of(Materials.of(visual, mesh, index)))
	return found


func holes() -> Array[Dictionary]:
	return _holes_of(data.mesh) if data else super()


func form() -> Array:
	data = MeshData.of(mesh_of(visual))
	changes_silently = visual is CSGShape3D or visual is SoftBody3D or _blend_shape_count() > 0
	return [data, visual.get_skin_reference() if visual is MeshInstance3D else null]


func pose() -> Variant:
	if visual is SoftBody3D:
		return _soft_points()
	var weights := PackedFloat32Array()
	for shape in _blend_shape_count():
		weights.append(visual.get_blend_shape_value(shape))
	return weights


func box(its_pose: Variant) -> AABB:
	if visual is SoftBody3D:
		return super(its_pose)
	return data.mesh.get_aabb() if data else AABB()


func prepare(its_pose: Variant) -> Callable:
	var sources := []
	_frames = {}
	for index in data.mesh.get_surface_count() if data else 0:
		if data.arrays(index):
			var into_bones := _attach_bones(index)
			var shapes := data.blend_shapes(index) if _blend_shape_count() else []
			sources.append([index, data.surface(index, into_bones), into_bones.size(), shapes])
	var is_relative: bool = _blend_shape_count() > 0 and data.mesh.blend_shape_mode == Mesh.BLEND_SHAPE_MODE_RELATIVE
	return _read.bind(sources, data.mesh.get_aabb() if data else AABB(), its_pose, is_relative)


func frame_of(part: Part) -> Node3D:
	return _frames.get(part.bind, visual)


static func _read(sources: Array, rest_box: AABB, its_pose: Variant, is_relative: bool) -> Reading:
	var reading := Reading.new()
	reading.box = rest_box
	for source: Array in sources:
		var surface: Surface = source[1]
		if its_pose is PackedFloat32Array:
			if its_pose.count(0) < its_pose.size():
				surface = surface.with_vertices(_blended(surface.vertices, source[3], its_pose, is_relative))
		elif its_pose and source[0] == 0:
			surface = surface.with_vertices(its_pose)
			reading.box = Surface.box_round(its_pose)
		for bind: int in range(source[2]) if source[2] else [-1]:
			reading.parts.append(Part.new(surface, source[0]))
			reading.parts[-1].bind = bind
	return reading


static func _blended(rest: PackedVector3Array, shapes: Array, weights: PackedFloat32Array, is_relative: bool) -> PackedVector3Array:
	var points := rest.duplicate()
	for index in shapes.size():
		var shape: PackedVector3Array = shapes[index]
		var weight := weights[index]
		for at in points.size() if weight else 0:
			points[at] += weight * (shape[at] if is_relative else shape[at] - rest[at])
	return points


func _blend_shape_count() -> int:
	return visual.get_blend_shape_count() if visual is MeshInstance3D else 0


# Godot simulates the first surface. Until it has begun to, all points are the same.
func _soft_points() -> PackedVector3Array:
	var points := PackedVector3Array()
	if data and data.mesh.get_surface_count() and data.arrays(0):
		var soft := visual as SoftBody3D
		for index: int in data.arrays(0)[Mesh.ARRAY_VERTEX].size():
			points.append(soft.get_point_transform(index))
	if points.is_empty() or points.count(points[0]) == points.size():
		return PackedVector3Array()
	return visual.global_transform.affine_inverse() * points


# Gives a skinned surface's bind poses. An attachment follows its bone's final pose, with inverse
# kinematics and other modifiers.
func _attach_bones(index: int) -> Array[Transform3D]:
	var into_bones: Array[Transform3D] = []
	if not (visual is MeshInstance3D and data.arrays(index)[Mesh.ARRAY_BONES] and visual.get_skin_reference()):
		return into_bones
	var skeleton: Skeleton3D = visual.get_node(visual.skeleton)
	var skin: Skin = visual.get_skin_reference().get_skin()
	for bind in skin.get_bind_count():
		into_bones.append(skin.get_bind_pose(bind))
		var bone := skeleton.find_bone(skin.get_bind_name(bind)) if skin.get_bind_name(bind) else skin.get_bind_bone(bind)
		var attachment := skeleton.get_node_or_null("GazecueBone%d" % bone) as BoneAttachment3D
		if attachment == null:
			attachment = BoneAttachment3D.new()
			attachment.name = "GazecueBone%d" % bone
			attachment.bone_name = skeleton.get_bone_name(bone)
			skeleton.add_child(attachment, false, Node.INTERNAL_MODE_BACK)
		_frames[bind] = attachment
	return into_bones
