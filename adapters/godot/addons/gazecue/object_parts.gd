extends RefCounted
## Finds the rigid pieces under a node: a surface, a skin's share of one, all its copies, or a box.

const Surface := preload("core/surface.gd")

const MAX_MERGED_TRIANGLES := 1_000_000 # what is sure to fit in one message

# By mesh, surface and skin, so that a thousand chairs read theirs once.
static var _surfaces := {}


class Part:
	var visual: Node3D
	## What it follows: the visual, or a bone's attachment.
	var frame: Node3D
	var surface: Surface
	var bind := -1
	var box := AABB()
	var is_glass := false


## What is drawn here and below, at its finest level of detail. `stops` says where not to go on.
static func visuals(root: Node, stops: Callable) -> Array[Node3D]:
	var found: Array[Node3D] = []
	if root.is_class("GridMap"):
		found.append(root)
	if root is GeometryInstance3D and root.visibility_range_begin == 0 and not (root is CSGShape3D and not root.is_root_shape()):
		found.append(root)
	for child in root.get_children():
		if not (child is Camera3D or child is Viewport or stops.call(child)):
			found.append_array(visuals(child, stops))
	return found


## `too_large` gains the names of what goes as a box of glass. With `afresh`, meshes are read again.
static func of(drawn: Array[Node3D], too_large: Array[String], afresh: bool) -> Array[Part]:
	var parts: Array[Part] = []
	for visual in drawn:
		var copies := _copies(visual)
		for mesh: Mesh in copies:
			if copies[mesh] and copies[mesh].size() * mesh.get_faces().size() > 3 * MAX_MERGED_TRIANGLES:
				too_large.append(visual.name)
				parts.append(_box(visual, true))
				continue
			for index in mesh.get_surface_count():
				if not mesh is ArrayMesh or mesh.surface_get_primitive_type(index) == Mesh.PRIMITIVE_TRIANGLES:
					parts.append_array(_read(visual, mesh, index, copies[mesh], afresh))
		if visual is SpriteBase3D or visual is Label3D:
			parts.append(_box(visual, visual is Label3D))
	return parts


## In its own frame.
static func box_of(visual: Node3D) -> AABB:
	if visual is GeometryInstance3D:
		return visual.get_aabb()
	var box := AABB()
	var copies := _copies(visual)
	for mesh: Mesh in copies:
		for copy: Transform3D in copies[mesh]:
			box = box.merge(copy * mesh.get_aabb()) if box.has_surface() else copy * mesh.get_aabb()
	return box


static func mesh_of(visual: Node3D) -> Mesh:
	if visual is MultiMeshInstance3D:
		return visual.multimesh.mesh if visual.multimesh else null
	if visual is CSGShape3D:
		var made: Array = visual.get_meshes()
		return made[1] if made else null
	return visual.mesh if visual is MeshInstance3D else null


static func material_of(visual: Node3D, mesh: Mesh, index: int) -> BaseMaterial3D:
	if visual is MeshInstance3D:
		return visual.get_active_material(index) as BaseMaterial3D
	var override: Material = visual.get("material_override")
	return (override if override else mesh.surface_get_material(index)) as BaseMaterial3D


static func _box(visual: Node3D, is_glass: bool) -> Part:
	var part := Part.new()
	part.visual = visual
	part.frame = visual
	part.box = box_of(visual)
	part.is_glass = is_glass
	return part


# By mesh, where its copies are drawn. One that is drawn as it is has an empty list.
static func _copies(visual: Node3D) -> Dictionary:
	var copies := {}
	var mesh := mesh_of(visual)
	if visual.is_class("GridMap"):
		var cells: Array = visual.get_meshes()
		for at in range(0, cells.size(), 2):
			copies.get_or_add(cells[at + 1], []).append(cells[at])
	elif mesh and visual is MultiMeshInstance3D:
		var many: MultiMesh = visual.multimesh
		for index in many.instance_count if many.visible_instance_count < 0 else many.visible_instance_count:
			copies.get_or_add(mesh, []).append(many.get_instance_transform(index))
	elif mesh:
		copies[mesh] = []
	return copies


static func _read(visual: Node3D, mesh: Mesh, index: int, copies: Array, afresh: bool) -> Array[Part]:
	var skeleton: Skeleton3D
	var skin: Skin
	if visual is MeshInstance3D and mesh is ArrayMesh and mesh.surface_get_format(index) & Mesh.ARRAY_FORMAT_BONES and visual.get_skin_reference():
		skeleton = visual.get_node(visual.skeleton)
		skin = visual.get_skin_reference().get_skin()
	var into_bones: Array[Transform3D] = []
	for bind in skin.get_bind_count() if skin else 0:
		into_bones.append(skin.get_bind_pose(bind))

	var key := [mesh.get_instance_id(), index, into_bones]
	var surface: Surface = _surfaces[key].get_ref() if _surfaces.has(key) and not (afresh or copies) else null
	if surface == null:
		surface = Surface.new(mesh.resource_name if mesh.resource_name else mesh.get_class(), mesh.surface_get_arrays(index), into_bones, copies)
		if not copies:
			_surfaces[key] = weakref(surface)

	var material := material_of(visual, mesh, index)
	var parts: Array[Part] = []
	for bind: int in range(into_bones.size()) if skin else [-1]:
		var part := Part.new()
		part.visual = visual
		part.frame = _attachment(skeleton, skin, bind) if skin else visual
		part.surface = surface
		part.bind = bind
		part.is_glass = material != null and material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA
		parts.append(part)
	return parts


# An attachment follows its bone's final pose, with inverse kinematics and other modifiers.
static func _attachment(skeleton: Skeleton3D, skin: Skin, bind: int) -> BoneAttachment3D:
	var bone := skeleton.find_bone(skin.get_bind_name(bind)) if skin.get_bind_name(bind) else skin.get_bind_bone(bind)
	var attachment := skeleton.get_node_or_null("GazecueBone%d" % bone) as BoneAttachment3D
	if attachment == null:
		attachment = BoneAttachment3D.new()
		attachment.name = "GazecueBone%d" % bone
		attachment.bone_name = skeleton.get_bone_name(bone)
		skeleton.add_child(attachment, false, Node.INTERNAL_MODE_BACK)
	return attachment
