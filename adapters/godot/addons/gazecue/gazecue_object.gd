class_name GazecueObject
extends Node
## Makes its parent node, with all that is below it, known to the engine.

enum Shape { MESHES, BOX, SPHERE }

const Entry := preload("core/entry.gd")
const ObjectParts := preload("object_parts.gd")

const MAX_ID_LENGTH := 128

static var _present := {} # by the node that each describes
static var _rearranged := false # an object has come or gone
static var _changed := false
static var _carriers := []
static var _ordered: Array = []
static var _all_entries: Array = []
static var _all_frames: Array[Node3D] = []

## Empty takes the parent's name. Unique in the scene.
@export var id := "":
	get:
		return id if id or get_parent() == null else String(get_parent().name)
@export var shape := Shape.MESHES
## Off for walls and the like, which only hide what is behind them.
@export var competes := true:
	set(value):
		competes = value
		_note_change()
## Off for glass: looks go through it. Surfaces with alpha blending are glass anyway.
@export var hides := true:
	set(value):
		hides = value
		_note_change()
## For a room or a shelf: makes each child that draws something an object of its own.
@export var children_are_objects := false
## The engine has a point cloud for this id, in the parent's local frame.
@export var holds_point_cloud := false

## The node that it describes.
var body: Node3D

var _bounds := AABB()
var _parts: Array[ObjectParts.Part] = []
var _measured := false
var _depth := 0
var _sent_id := ""
var _parent_id := ""
var _carrier: Node3D # the node that the parent's id stands for
var _is_whole := false
var _entries: Array[Entry] = []
var _frames: Array[Node3D] = []


## The object that describes a node. With [param add], one is added if there is none.
static func of(node: Node, add := false) -> GazecueObject:
	for child in node.get_children():
		if child is GazecueObject:
			return child
	if not add:
		return null
	var added := GazecueObject.new()
	node.add_child(added)
	return added


## For the headset: an entry for each object and part, parents first.
static func all_entries(head: Node3D, rig: Node3D) -> Array:
	if _rearranged or _carriers != [head, rig]:
		_carriers = [head, rig]
		_arrange()
	if _changed:
		_changed = false
		_all_entries = []
		_all_frames = []
		for object: GazecueObject in _ordered:
			if object._entries.is_empty():
				object._describe()
			_all_entries.append_array(object._entries)
			_all_frames.append_array(object._frames)
	return _all_entries


## For the headset, after [method all_entries]. This loop is all that a moving object costs a frame.
static func all_transforms() -> Array[Transform3D]:
	var transforms: Array[Transform3D] = []
	for frame in _all_frames:
		transforms.append(frame.global_transform)
	return transforms


func _enter_tree() -> void:
	body = get_parent() as Node3D
	if body == null or _present.has(body):
		push_error("gazecue: a GazecueObject must be the child of a Node3D, and its only one: %s" % get_path())
		return
	_present[body] = self
	_depth = body.get_path().get_name_count()
	_watch(body)
	_measure_later()


func _exit_tree() -> void:
	if _present.get(body) == self:
		_present.erase(body)
		_rearranged = true
		_parts = []
	if _present.is_empty(): # so that nothing is held when the program ends
		_ordered = []
		_all_entries = []


## Reads the meshes here and below. Call it if they change.
func measure() -> void:
	_measure(true)
	_rearranged = true


func centre() -> Vector3:
	return body.global_transform * _bounds.get_center()


## The point that the engine knows as its position.
func anchor() -> Vector3:
	return body.global_position if _parts or _is_group() else centre()


## Where a point in the frame of its parent, as the engine knows that, is in the world now.
func from_parent(local: Vector3) -> Vector3:
	if _parent_id == "" or not is_instance_valid(_carrier):
		return local
	var origin: Vector3 = _carrier.global_position if _parent_id.begins_with("@") else of(_carrier).anchor()
	return origin + _carrier.global_basis.get_rotation_quaternion() * local


func radius() -> float:
	return (_bounds.size * body.global_basis.get_scale()).length() / 2


# Settings are read now, so that a script may set them after add_child.
static func _arrange() -> void:
	while _rearranged: # measuring may mark children
		_rearranged = false
		for object: GazecueObject in _present.values():
			if not object._measured:
				object._measure(false)
	var ids := {}
	var by_depth := {}
	for object: GazecueObject in _present.values():
		var wanted := object._sent_id if object._sent_id else object.id
		if ids.has(wanted):
			if not object.has_meta("gazecue_clashed"):
				push_error("gazecue: two objects have the id '%s', so %s is left out" % [wanted, object.body.get_path()])
			object.set_meta("gazecue_clashed", true)
		elif object._parts or not object.children_are_objects:
			ids[wanted] = object
			object._sent_id = wanted
			by_depth.get_or_add(object._depth, []).append(object)
	var depths := by_depth.keys()
	depths.sort()
	_ordered = []
	for depth: int in depths:
		_ordered.append_array(by_depth[depth])
	var parents := _ordered.map(func(object: GazecueObject) -> String: return object._find_parent())
	var wholes := {}
	for parent: String in parents:
		wholes[parent] = true
	for index in _ordered.size():
		var object: GazecueObject = _ordered[index]
		if object._parent_id != parents[index] or object._is_whole != wholes.has(object._sent_id):
			object._parent_id = parents[index]
			object._is_whole = wholes.has(object._sent_id)
			object._note_change()
	_changed = true


static func _is_marked(node: Node) -> bool:
	return _present.has(node)


# All its meshes belong to objects below it, so it has no shape of its own.
func _is_group() -> bool:
	return shape == Shape.MESHES and _parts.is_empty() and _is_whole and not holds_point_cloud


func _find_parent() -> String:
	var above: Node = body
	while above:
		var other: GazecueObject = _present.get(above)
		if other and other != self and other._sent_id:
			_carrier = above
			return other._sent_id
		if above in _carriers:
			_carrier = above
			return "@head" if above == _carriers[0] else "@rig"
		above = above.get_parent()
	return ""


func _note_change() -> void:
	_entries = []
	_changed = true


func _measure_later() -> void:
	_measured = false
	_rearranged = true


func _watch(node: Node3D) -> void:
	if not node.visibility_changed.is_connected(_note_change):
		node.visibility_changed.connect(_note_change)
		node.tree_exiting.connect(_measure_later)


func _measure(afresh: bool) -> void:
	_measured = true
	if children_are_objects:
		_mark_children()
	var drawn := ObjectParts.visuals(body, _is_marked)
	_bounds = _fitted_bounds()
	_parts = []
	if shape == Shape.MESHES and not holds_point_cloud:
		var too_large: Array[String] = []
		_parts = ObjectParts.of(drawn, too_large, afresh)
		if too_large:
			var reason := "copies of one mesh have over %d triangles in all" % ObjectParts.MAX_MERGED_TRIANGLES
			push_error("gazecue: gaze goes through %s of '%s', where %s; use a simpler mesh" % [", ".join(too_large), id, reason])
	for part in _parts:
		_watch(part.visual)
		_watch(part.frame)
	_note_change()


func _mark_children() -> void:
	var taken := {}
	for object: GazecueObject in _present.values():
		taken[object.id] = true
	for child in body.get_children():
		if not child is Node3D or child is Camera3D or _present.has(child) or ObjectParts.visuals(child, _is_marked).is_empty():
			continue
		var added := of(child, true)
		var number := 1
		while taken.has(added.id):
			number += 1
			added.id = "%s %d" % [child.name, number]
		taken[added.id] = true
		added.shape = shape
		added.competes = competes
		added.hides = hides


func _fitted_bounds() -> AABB:
	var corners: Array[Vector3] = []
	for visual in ObjectParts.visuals(body, func(_node: Node) -> bool: return false):
		var into_body := Transform3D()
		var node: Node = visual
		while node != body:
			into_body = (node.transform if node is Node3D else Transform3D()) * into_body
			node = node.get_parent()
		var box := into_body * ObjectParts.box_of(visual)
		corners.append_array([box.position, box.end])
	var bounds := AABB(corners[0], Vector3.ZERO) if corners else AABB(-Vector3.ONE / 2, Vector3.ONE)
	for corner in corners:
		bounds = bounds.expand(corner)
	# The engine takes the object's position as a cloud's origin.
	return bounds.merge(AABB(-bounds.end, bounds.size)) if holds_point_cloud else bounds


func _describe() -> void:
	var whole := Entry.new()
	whole.id = _sent_id
	whole.parent = _parent_id
	_entries = [whole]
	_frames = [body]
	var is_single := _parts.size() == 1 and _parts[0].frame == body and _parts[0].surface != null
	_flag(whole, "competes", competes, true)
	_flag(whole, "includes_children", _is_whole or (_parts.size() > 0 and not is_single), false)
	_flag(whole, "visible", body.is_visible_in_tree(), true)
	_flag(whole, "hides", hides, true)
	if is_single:
		_dress(whole, _parts[0])
	elif _parts.is_empty() and not _is_group():
		whole.form = Entry.Form.SPHERE if shape == Shape.SPHERE and not holds_point_cloud else Entry.Form.BOX
		whole.bounds = _bounds
		whole.holds_point_cloud = holds_point_cloud
	else:
		for index in _parts.size():
			var entry := Entry.new()
			var suffix := "/%d" % index
			entry.id = _sent_id.left(MAX_ID_LENGTH - suffix.length()) + suffix
			entry.parent = _sent_id
			entry.fields["competes"] = false
			_dress(entry, _parts[index])
			_entries.append(entry)
			_frames.append(_parts[index].frame)


func _dress(entry: Entry, part: ObjectParts.Part) -> void:
	entry.form = Entry.Form.MESH if part.surface else Entry.Form.BOX
	entry.surface = part.surface
	entry.bind = part.bind
	entry.bounds = part.box
	_flag(entry, "hides", hides and not part.is_glass, true)
	_flag(entry, "visible", part.visual.is_visible_in_tree(), true)


static func _flag(entry: Entry, field: String, value: bool, usual: bool) -> void:
	if value != usual:
		entry.fields[field] = value
