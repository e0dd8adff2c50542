extends RefCounted
## One of the engine's meshes, with an id that follows from its content.

const MAX_TEXT_BYTES := 55_000_000 # beyond which it goes without its holes, to fit in a frame

var id: String

var _counts: PackedInt32Array # empty if it goes as JSON
var _body: PackedByteArray


## `holes` are as Cutouts gives them. They need one of `uvs` for each point.
func _init(name: String, points: PackedVector3Array, corners: PackedInt32Array, uvs: PackedVector2Array, holes: Dictionary) -> void:
	if holes and uvs:
		_body = _fields_with_holes(points, corners, holes.placement * uvs, holes).to_ascii_buffer()
	if _body.is_empty() or _body.size() > MAX_TEXT_BYTES:
		_body = points.to_byte_array() + corners.to_byte_array()
		@warning_ignore("integer_division")
		_counts = [points.size(), corners.size() / 3]
	var digest := HashingContext.new()
	digest.start(HashingContext.HASH_MD5)
	digest.update(_body)
	id = name.left(64) + "#" + digest.finish().hex_encode().left(16)


static func is_json(its_message: PackedByteArray) -> bool:
	return char(its_message[0]) == "{"


func size() -> int:
	return _body.size()


## The message that declares it under an id: JSON if it has holes, and otherwise binary.
func message(as_id: String) -> PackedByteArray:
	if _counts.is_empty():
		return ('{"type":"mesh","id":%s,' % JSON.stringify(as_id)).to_utf8_buffer() + _body
	var id_bytes := as_id.to_utf8_buffer()
	return "MESH".to_ascii_buffer() + (_counts + PackedInt32Array([id_bytes.size()])).to_byte_array() + _body + id_bytes


# The JSON after the id. Empty if there are no holes, or a NaN would have the mesh refused.
static func _fields_with_holes(points: PackedVector3Array, corners: PackedInt32Array, uvs: PackedVector2Array, holes: Dictionary) -> String:
	var mask: Dictionary = holes.alpha.mask(holes.threshold, holes.region)
	if mask.is_empty() or uvs != uvs:
		return ""
	var lists := [points.to_byte_array(), corners.to_byte_array(), uvs.to_byte_array()].map(Marshalls.raw_to_base64)
	return '"vertices":"%s","triangles":"%s","uvs":"%s","mask":%s}' % (lists + [JSON.stringify(mask.merged({"repeats": holes.repeats}))])
