extends RefCounted
## Keeps the parts of one drawn node up to date, at a bounded cost in time and in bytes.
##
## A swap is taken at once. A surface that bends or keeps changing is compared in another thread,
## and taken only if it has moved by enough for the viewer's gaze to tell.

const Entry := preload("../core/entry.gd")
const Reader := preload("reader.gd")
const Visuals := preload("visuals.gd")

signal changed
## A signal from Godot says that it should be checked in this frame.
signal suspected(follower: RefCounted)

const TOLERANCE_DEG := 1.0 # about an eye tracker's error
const LEAST_TOLERANCE_M := 0.01
const REST_S := 1.0 # a change of form after this long is a swap
const TIME_SHARE := 0.01 # of the main thread, at most
const STALL_S := 0.03 # what it may save up, since a busy computer can stall a cheap check for so long
const THREAD_SHARE := 0.1
const BYTES_A_SECOND := 100_000.0 # for all that keep changing
const BURST_S := 10.0 # what a node that has been still may send at once
const MOVE_BYTES := 200
const HOLE_SWAPS := 2 # after so many changes, holes are taken to keep changing

static var _sending := {} # until when each has a share of the bytes, by instance id

var reader: Reader
var reading := Reader.Reading.new()
## Whether the parts' meshes take the place of those before.
var replaces_meshes := false

var _only_box_in: Node3D
var _is_inner_box: bool
var _styles := PackedInt32Array()
var _holes: Array[Dictionary] = []
var _is_cut_out := false # only then are its holes asked for again
var _is_holes_turn := false
var _hole_changes := 0
var _form := []
var _pose: Variant
var _is_outdated := false # the form has changed since it was read
var _is_suspect := false
var _form_changed_at := -INF
var _left_out := 0.0 # how far the surface is from what was taken, in its own units
var _check_at := 0.0
var _time_paid_at := -INF
var _paid_at := -INF
var _task := -1
var _compared := {} # the task's, until it has ended
var _was_reported := false


## With `only_box_in`, it reads no parts, but notices if the node moves within that other one.
func _init(visual: Node3D, camera: Camera3D, only_box_in: Node3D) -> void:
	reader = Visuals.reader_for(visual)
	_only_box_in = only_box_in
	_is_inner_box = only_box_in != null and only_box_in != visual
	if visual is MeshInstance3D:
		visual.property_list_changed.connect(_suspect) # as when it gets another mesh
	_note_form()
	_pose = reader.pose()
	_take(_read_now(), false)
	_take_styles(_present_styles(camera))


## Where a node is within one above it.
static func placed_in(node: Node, above: Node) -> Transform3D:
	var place := Transform3D()
	while node != above:
		place = (node.transform if node is Node3D else Transform3D()) * place
		node = node.get_parent()
	return place


## The flags of Entry.Style.
func style_of(part: Reader.Part) -> int:
	return _styles[part.slot] if part.slot < _styles.size() else Entry.Style.UNSEEN


## Whether it can change in more than style with no signal to say so.
func changes_silently() -> bool:
	return reader.changes_silently or _left_out > 0 or _is_inner_box


## All that needs asking of a node whose other changes give a signal. A cut-out's holes take turns
## with its style, so that it costs no more to ask.
func has_new_material(camera: Camera3D, is_urgent: bool) -> bool:
	if is_behind():
		return false
	if _is_cut_out:
		_is_holes_turn = not _is_holes_turn
		if is_urgent and reader.holes() != _holes:
			return true
		if _is_holes_turn and not is_urgent:
			return reader.holes() != _holes
	return _present_styles(camera) != _styles


## Whether a change is known, and not yet taken.
func is_behind() -> bool:
	return _task >= 0 or _is_outdated or _is_suspect


## With `is_urgent`, no bound on cost puts it off.
func check(now: float, camera: Camera3D, is_urgent := false) -> void:
	if _task >= 0 and (is_urgent or WorkerThreadPool.is_task_completed(_task)):
		finish(now)
	if _task >= 0 or (now < _check_at and not is_urgent):
		return
	var began := Time.get_ticks_usec()
	var is_swap := false
	_is_suspect = false
	if _note_form():
		is_swap = is_urgent or _only_box_in != null or now - _form_changed_at > REST_S
		_form_changed_at = now
	if is_swap:
		_pose = reader.pose()
		_take(_read_now(), false)
	elif (_is_outdated or changes_silently()) and (is_urgent or now >= _paid_at):
		_compare_if_moved(camera)
		if is_urgent:
			finish(now)
	var styles := _styles if _is_outdated or _task >= 0 and _compared.is_new_form else _present_styles(camera)
	if styles != _styles:
		_take_styles(styles)
	if _is_cut_out and not is_behind() and reader.holes() != _holes:
		_hole_changes += 1
		_is_outdated = true
		is_swap = is_urgent or _hole_changes <= HOLE_SWAPS
		if is_swap:
			_take(_read_now(), false)
	var cost_s := (Time.get_ticks_usec() - began) / 1e6
	_time_paid_at = maxf(minf(_time_paid_at, now), now - STALL_S / TIME_SHARE) + (0.0 if is_swap else cost_s / TIME_SHARE)
	_check_at = maxf(_check_at, _time_paid_at)


## Waits for any comparison, and takes what it found.
func finish(now: float) -> void:
	if _task < 0:
		return
	WorkerThreadPool.wait_for_task_completion(_task)
	_task = -1
	_check_at = maxf(_check_at, _compared.began_at + _compared.cost_s / THREAD_SHARE)
	if _compared.has("bytes"):
		_pay(_compared.bytes, now)
		_take(_compared.reading, reader.replaces_meshes())
	else:
		_left_out = _compared.distance
	_compared = {}


func _suspect() -> void:
	if _form_changed_at + REST_S < Time.get_ticks_usec() / 1e6:
		_check_at = 0
	_is_suspect = true
	suspected.emit(self)


func _note_form() -> bool:
	var form := reader.form()
	if _is_inner_box:
		form.append(placed_in(reader.visual, _only_box_in))
	if form == _form:
		return false
	_form = form
	_is_outdated = true
	for each: Variant in form:
		if each is Reader.MeshData and not each.outdated.is_connected(_suspect):
			each.outdated.connect(_suspect)
	return true


func _present_styles(camera: Camera3D) -> PackedInt32Array:
	if _only_box_in:
		return _styles
	var styles := reader.styles(camera)
	var visual := reader.visual as GeometryInstance3D
	if visual and (visual.cast_shadow == GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY or camera and not visual.layers & camera.cull_mask):
		styles.fill(Entry.Style.UNSEEN)
	return styles


func _take_styles(styles: PackedInt32Array) -> void:
	_styles = styles
	for style in styles:
		_is_cut_out = _is_cut_out or style & Entry.Style.CUT_OUT != 0
	changed.emit()


# As Reader.prepare, with the holes that it has now.
func _prepare() -> Callable:
	_holes = reader.holes()
	for holes in _holes:
		if holes:
			holes.alpha.read()
	return _read_with_holes.bind(reader.prepare(_pose), _holes)


func _read_now() -> Reader.Reading:
	_is_outdated = false
	if _only_box_in == null:
		return _prepare().call()
	var only_box := Reader.Reading.new()
	only_box.box = reader.box(_pose)
	return only_box


func _take(taken: Reader.Reading, replaces: bool) -> void:
	reading = taken
	replaces_meshes = replaces
	_left_out = 0
	if reading.problem and not _was_reported and is_instance_valid(reader.visual):
		_was_reported = true
		push_warning("gazecue: '%s' %s" % [reader.visual.name, reading.problem])
	changed.emit()


func _compare_if_moved(camera: Camera3D) -> void:
	var pose: Variant = reader.pose()
	var has_changed: bool = _is_outdated or typeof(pose) != typeof(_pose) or pose != _pose
	if not (has_changed or _left_out > 0 and _left_out > _tolerance(camera)):
		return
	_pose = pose
	if _only_box_in:
		_take(_read_now(), false)
		return
	_compared = {"began_at": Time.get_ticks_usec() / 1e6, "is_new_form": _is_outdated}
	_is_outdated = false
	_task = WorkerThreadPool.add_task(_compare.bind(_prepare(), reading, _tolerance(camera), _compared))


# In the node's own units.
func _tolerance(camera: Camera3D) -> float:
	var place := reader.visual.global_transform
	var box := place * reading.box
	var distance := camera.global_position.distance_to(camera.global_position.clamp(box.position, box.end))
	var scale := place.basis.get_scale().abs()
	return maxf(LEAST_TOLERANCE_M, distance * deg_to_rad(TOLERANCE_DEG)) / scale[scale.max_axis_index()]


func _pay(bytes: int, now: float) -> void:
	for id: int in _sending.keys():
		if _sending[id] < now:
			_sending.erase(id)
	_sending[get_instance_id()] = now
	_paid_at = maxf(_paid_at, now - BURST_S / _sending.size()) + bytes * _sending.size() / BYTES_A_SECOND
	_sending[get_instance_id()] = maxf(now, _paid_at) + REST_S


static func _read_with_holes(read: Callable, holes: Array[Dictionary]) -> Reader.Reading:
	var found: Reader.Reading = read.call()
	for part in found.parts:
		if part.surface and part.slot < holes.size() and holes[part.slot]:
			part.surface = part.surface.with_holes(holes[part.slot])
	return found


static func _compare(read: Callable, old: Reader.Reading, tolerance: float, found: Dictionary) -> void:
	var began := Time.get_ticks_usec()
	found.reading = read.call()
	found.distance = _distance(found.reading, old)
	if found.distance > tolerance:
		found.bytes = _new_bytes(found.reading, old)
	found.cost_s = (Time.get_ticks_usec() - began) / 1e6


# The furthest that any point has moved.
static func _distance(new: Reader.Reading, old: Reader.Reading) -> float:
	if new.parts.size() != old.parts.size():
		return INF
	var furthest := 0.0
	for index in new.parts.size():
		var part := new.parts[index]
		var before := old.parts[index]
		if part.slot != before.slot or part.bind != before.bind or (part.surface == null) != (before.surface == null):
			return INF
		if part.surface == null:
			furthest = max(furthest, part.box.position.distance_to(before.box.position), part.box.end.distance_to(before.box.end))
		elif part.bind <= 0: # the rest of a skin's parts have the same surface
			furthest = maxf(furthest, part.surface.distance_from(before.surface) + part.surface.distance_between(part.offset, before.offset))
	return furthest


# This also builds the messages, which would otherwise hold up the link's thread.
static func _new_bytes(new: Reader.Reading, old: Reader.Reading) -> int:
	var known := {}
	var bytes := 0
	for each: Reader.Reading in [old, new]:
		for index in each.parts.size():
			var part := each.parts[index]
			var piece := part.surface.piece(part.bind) if part.surface else null
			if each == new and piece and not known.has(piece.id):
				bytes += piece.size()
			if each == new and (index >= old.parts.size() or part.offset != old.parts[index].offset):
				bytes += MOVE_BYTES
			if piece:
				known[piece.id] = true
	return bytes
