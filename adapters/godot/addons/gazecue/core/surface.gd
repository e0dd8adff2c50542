extends RefCounted
## A mesh's surface as the engine's meshes: one, or for a skin one a bone. Copies of it, as in
## a MultiMesh, go as one. The work is put off until another thread asks for it.

const Piece := preload("piece.gd")

const MOST_CUT := 16 # that are kept, since holes may be animated

## None may be changed. There may be no `uvs`.
var vertices: PackedVector3Array
var corners: PackedInt32Array
var uvs: PackedVector2Array

var _name: String
var _arrays: Array
var _into_bones: Array[Transform3D]
var _copies := []
var _holes := {}
var _lock := Mutex.new() # guards the next three
var _cut := {} # by holes
var _pieces := {}
var _radius := -1.0


## `arrays` are a mesh's, with indices. `into_bones` holds a skin's bind poses.
func _init(name: String, arrays: Array, into_bones: Array[Transform3D] = []) -> void:
	_name = name
	_arrays = arrays
	_into_bones = into_bones
	if arrays:
		vertices = arrays[Mesh.ARRAY_VERTEX]
		corners = arrays[Mesh.ARRAY_INDEX]
		uvs = arrays[Mesh.ARRAY_TEX_UV] if arrays[Mesh.ARRAY_TEX_UV] else PackedVector2Array()


static func box_round(points: PackedVector3Array) -> AABB:
	var box := AABB(points[0], Vector3.ZERO) if points else AABB()
	for point in points:
		box = box.expand(point)
	return box


func with_vertices(points: PackedVector3Array, its_corners := corners, its_uvs := uvs) -> RefCounted:
	var made := new(_name, _arrays, _into_bones)
	made.vertices = points
	made.corners = its_corners
	made.uvs = its_uvs
	return made


## It once for each of these transforms.
func with_copies(copies: Array) -> RefCounted:
	var made := with_vertices(vertices)
	made._copies = copies
	return made


## `holes` are as Cutouts gives them. All that ask for the same share one. Any thread may ask.
func with_holes(holes: Dictionary) -> RefCounted:
	_lock.lock()
	if not _cut.has(holes):
		if _cut.size() >= MOST_CUT:
			_cut.clear()
		_cut[holes] = with_copies(_copies)
		_cut[holes]._holes = holes
	var found: RefCounted = _cut[holes]
	_lock.unlock()
	return found


## Of one copy.
func triangle_count() -> int:
	@warning_ignore("integer_division")
	return corners.size() / 3


## The furthest that a point is from its like in another surface. Infinite if their triangles or holes differ.
func distance_from(other: RefCounted) -> float:
	if other == self:
		return 0
	var others: PackedVector3Array = other.vertices
	if corners != other.corners or vertices.size() != others.size() or _copies.size() != other._copies.size() or _into_bones != other._into_bones:
		return INF
	if _holes != other._holes or (_holes and uvs != other.uvs):
		return INF
	var squared := 0.0
	for at in vertices.size() if vertices != others else 0:
		squared = maxf(squared, vertices[at].distance_squared_to(others[at]))
	var furthest := 0.0
	for at in _copies.size() if _copies != other._copies else 0:
		furthest = maxf(furthest, distance_between(_copies[at], other._copies[at]))
	return furthest + sqrt(squared)


## About the furthest that a point moves when it goes from one place to the other.
func distance_between(one: Transform3D, other: Transform3D) -> float:
	if one == other:
		return 0
	_lock.lock()
	if _radius < 0:
		var box := box_round(vertices)
		_radius = box.position.abs().max(box.end.abs()).length()
	_lock.unlock()
	var turned: float = max(one.basis.x.distance_to(other.basis.x), one.basis.y.distance_to(other.basis.y), one.basis.z.distance_to(other.basis.z))
	return one.origin.distance_to(other.origin) + _radius * turned


## What follows this bind, or with -1 the whole. Null if nothing does. Any thread may ask.
func piece(bind: int) -> Piece:
	_lock.lock()
	if _pieces.is_empty():
		if _copies:
			_merge()
		elif _into_bones.is_empty():
			_pieces[-1] = Piece.new(_name, vertices, corners, uvs, _holes)
		else:
			_split()
	_lock.unlock()
	return _pieces.get(bind)


func _merge() -> void:
	var points := PackedVector3Array()
	var all_corners := PackedInt32Array()
	var all_uvs := PackedVector2Array()
	for copy: Transform3D in _copies:
		var first := points.size()
		for corner in corners:
			all_corners.append(first + corner)
		points.append_array(copy * vertices)
		if _holes:
			all_uvs.append_array(uvs)
	_pieces[-1] = Piece.new(_name, points, all_corners, all_uvs, _holes)


# Each triangle goes to the bone that moves most of its corners most.
func _split() -> void:
	var leading := _leading_binds(vertices.size())
	var groups := {}
	for at in range(0, corners.size(), 3):
		var second := leading[corners[at + 1]]
		var bind := second if second == leading[corners[at + 2]] else leading[corners[at]]
		groups.get_or_add(bind, []).append_array([corners[at], corners[at + 1], corners[at + 2]])
	for bind: int in groups:
		var numbers := {}
		var points := PackedVector3Array()
		var own := PackedInt32Array()
		var own_uvs := PackedVector2Array()
		for corner: int in groups[bind]:
			if not numbers.has(corner):
				numbers[corner] = points.size()
				points.append(_into_bones[bind] * vertices[corner])
				if _holes and uvs:
					own_uvs.append(uvs[corner])
			own.append(numbers[corner])
		_pieces[bind] = Piece.new(_name, points, own, own_uvs, _holes)


func _leading_binds(count: int) -> PackedInt32Array:
	var binds: PackedInt32Array = _arrays[Mesh.ARRAY_BONES]
	var weights: PackedFloat32Array = _arrays[Mesh.ARRAY_WEIGHTS]
	@warning_ignore("integer_division")
	var each := binds.size() / count
	var leading := PackedInt32Array()
	for vertex in count:
		var best := vertex * each
		for at in range(best + 1, best + each):
			if weights[at] > weights[best]:
				best = at
		leading.append(binds[best])
	return leading
