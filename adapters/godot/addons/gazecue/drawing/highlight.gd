extends RefCounted
## Draws a node's meshes twice more: a coloured filter, which shows on bright surfaces, and a glow,
## which shows on dark and textured ones. Their own materials are never touched.

const ObjectParts := preload("../object_parts.gd")
const FILTER := preload("filter.gdshader")
const GLOW := preload("glow.gdshader")

const FILTER_DEPTH := 0.7
const GLOW_GAIN := 0.5
const GLOW_WHITENESS := 0.35 # so that it also shows on a thing of its own colour
const RIM_GAIN := 1.0

var _overlays := [] # [visual, filter, its own overlay]
var _filter_gain := 1.0


func _init(body: Node3D) -> void:
	# This renderer halves what a shader returns, to fit more light in its buffer, and so halves a filter too.
	if RenderingServer.get_current_rendering_method() == "mobile" and not body.get_viewport().use_hdr_2d:
		_filter_gain = 2.0
	for visual in ObjectParts.visuals(body, func(_node: Node) -> bool: return false):
		if not visual is GeometryInstance3D: # a GridMap takes no overlay
			continue
		var filter := _material(FILTER, 1, visual)
		filter.next_pass = _material(GLOW, 2, visual)
		filter.next_pass.set_shader_parameter("rim_gain", RIM_GAIN)
		filter.next_pass.next_pass = visual.material_overlay
		_overlays.append([visual, filter, visual.material_overlay])
		visual.material_overlay = filter


func show(colour: Color, strength: float) -> void:
	# Amounts are as seen, and rise faster than the strength so that a subtle cue stays subtle.
	var amount := strength * (0.25 + 0.75 * strength * strength)
	var passed := Color.WHITE.lerp(colour, FILTER_DEPTH * amount)
	var pale := colour.lerp(Color.WHITE, GLOW_WHITENESS)
	var added := pale * (GLOW_GAIN * amount)
	var light := pale.srgb_to_linear() * (GLOW_GAIN * pow(amount, 1.7)) # a little light shows much in the dark
	for overlay: Array in _overlays:
		_colour(overlay[1], passed, passed.srgb_to_linear() * _filter_gain)
		_colour(overlay[1].next_pass, added, light)


func remove() -> void:
	for overlay: Array in _overlays:
		if is_instance_valid(overlay[0]) and overlay[0].material_overlay == overlay[1]:
			overlay[0].material_overlay = overlay[2]


static func _colour(material: ShaderMaterial, srgb: Color, linear: Color) -> void:
	material.set_shader_parameter("srgb_colour", Vector3(srgb.r, srgb.g, srgb.b))
	material.set_shader_parameter("linear_colour", Vector3(linear.r, linear.g, linear.b))


# Leaves and sprites are highlighted without the quads that they are drawn on.
static func _material(shader: Shader, priority: int, visual: GeometryInstance3D) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = shader
	material.render_priority = priority
	var mesh := ObjectParts.mesh_of(visual)
	var own := ObjectParts.material_of(visual, mesh, 0) if mesh and mesh.get_surface_count() == 1 else null
	if visual is Sprite3D:
		material.set_shader_parameter("cut_out", visual.texture)
		material.set_shader_parameter("cut_off", 0.5)
	elif own and own.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED:
		material.set_shader_parameter("cut_out", own.albedo_texture)
		material.set_shader_parameter("cut_out_scale_offset", Vector4(own.uv1_scale.x, own.uv1_scale.y, own.uv1_offset.x, own.uv1_offset.y))
		material.set_shader_parameter("cut_off", 0.05 if own.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA else 0.5)
	return material
