extends "reader.gd"
## Reads a sprite or a label, as the rectangle that it is drawn on.

# The way that a sprite's picture runs to the right, and down, for each axis that it may face along.
const RIGHT: Array[Vector3] = [Vector3.FORWARD, Vector3.RIGHT, Vector3.RIGHT]
const DOWN: Array[Vector3] = [Vector3.DOWN, Vector3.BACK, Vector3.DOWN]

var _is_cut_out := false


func styles(_camera: Camera3D) -> PackedInt32Array:
	var style := Materials.facing(visual.billboard, visual.fixed_size)
	if visual.material_override:
		style = _style_of(visual.material_override)
	if _is_cut_out:
		style |= Entry.Style.CUT_OUT
	if visual.modulate.a < 1 or visual.transparency > 0:
		style |= Entry.Style.GLASS
	return [style if visual.modulate.a > 0 and not (visual is Label3D and visual.text.is_empty()) else Entry.Style.UNSEEN]


func holes() -> Array[Dictionary]:
	if _is_cut_out:
		return [Cutouts.of_sprite(visual)]
	return []


func form() -> Array:
	_is_cut_out = visual is SpriteBase3D and visual.alpha_cut and Cutouts.is_cut_out(visual)
	return [_rectangle(), _is_cut_out]


func prepare(_pose: Variant) -> Callable:
	var reading := Reading.new()
	reading.box = _rectangle()
	reading.parts.append(Part.new(_quad(reading.box) if _is_cut_out and reading.box.has_surface() else null))
	if reading.parts[0].surface == null:
		reading.parts[0].box = reading.box
	return func() -> Reading: return reading


# A box cannot have holes.
func _quad(rectangle: AABB) -> Surface:
	var uvs := PackedVector2Array([Vector2.ZERO, Vector2.RIGHT, Vector2.ONE, Vector2.DOWN])
	var points := PackedVector3Array()
	for uv in uvs:
		points.append(rectangle.get_center() + rectangle.size * (RIGHT[visual.axis] * (uv.x - 0.5) + DOWN[visual.axis] * (uv.y - 0.5)))
	return Surface.new("sprite", []).with_vertices(points, [0, 1, 2, 0, 2, 3], uvs)


# Godot's own box round a billboard is a cube, which holds it however it is turned.
func _rectangle() -> AABB:
	var triangles: TriangleMesh = visual.generate_triangle_mesh()
	if triangles == null:
		return AABB()
	return Surface.box_round(triangles.call("get_faces")) if triangles.has_method("get_faces") else visual.get_aabb()
