extends RefCounted
## A mesh's surface as the engine's meshes: one, or for a skin one a bone. Copies of it, as in
## a MultiMesh, go as one. The work is put off until the link's thread asks for it.

var _name: String
var _arrays: Array
var _into_bones: Array[Transform3D]
var _copies: Array
var _pieces := {}


## A mesh with an id that follows from its content, and its binary message.
class Piece:
	var id: String
	var message := "MESH".to_ascii_buffer()

	func _init(name: String, vertices: PackedVector3Array, corners: PackedInt32Array) -> void:
		var body := vertices.to_byte_array() + corners.to_byte_array()
		var digest := HashingContext.new()
		digest.start(HashingContext.HASH_MD5)
		digest.update(body)
		id = name.left(64) + "#" + digest.finish().hex_encode().left(16)
		var id_bytes := id.to_utf8_buffer()
		@warning_ignore("integer_division")
		message += PackedInt32Array([vertices.size(), corners.size() / 3, id_bytes.size()]).to_byte_array() + body + id_bytes


## `into_bones` holds a skin's bind poses, and `copies` the transform of each copy. Either may be empty.
func _init(name: String, arrays: Array, into_bones: Array[Transform3D], copies := []) -> void:
	_copies = copies
	_name = name
	_arrays = arrays
	_into_bones = into_bones


## What follows this bind, or with -1 the whole. Null if nothing does.
func piece(bind: int) -> Piece:
	if not _arrays.is_empty():
		var vertices: PackedVector3Array = _arrays[Mesh.ARRAY_VERTEX]
		var indices: Variant = _arrays[Mesh.ARRAY_INDEX]
		var corners: PackedInt32Array = indices if indices else PackedInt32Array(range(vertices.size()))
		if _copies:
			_merge(vertices, corners)
		elif _into_bones.is_empty():
			_pieces[-1] = Piece.new(_name, vertices, corners)
		else:
			_split(vertices, corners)
		_arrays = []
	return _pieces.get(bind)


func _merge(vertices: PackedVector3Array, corners: PackedInt32Array) -> void:
	var points := PackedVector3Array()
	var all_corners := PackedInt32Array()
	for copy: Transform3D in _copies:
		var first := points.size()
		for corner in corners:
			all_corners.append(first + corner)
		points.append_array(copy * vertices)
	_pieces[-1] = Piece.new(_name, points, all_corners)


# Each triangle goes to the bone that moves most of its corners most.
func _split(vertices: PackedVector3Array, corners: PackedInt32Array) -> void:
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
		for corner: int in groups[bind]:
			if not numbers.has(corner):
				numbers[corner] = points.size()
				points.append(_into_bones[bind] * vertices[corner])
			own.append(numbers[corner])
		_pieces[bind] = Piece.new(_name, points, own)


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
