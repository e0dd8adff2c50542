extends RefCounted
## Tells from a material whether one sees through it, and whether it turns to face the viewer.

const Cutouts := preload("cutouts.gd")
const Style := preload("../core/entry.gd").Style

const FACING := {
	BaseMaterial3D.BILLBOARD_DISABLED: 0,
	BaseMaterial3D.BILLBOARD_ENABLED: Style.FACING,
	BaseMaterial3D.BILLBOARD_FIXED_Y: Style.FACING | Style.UPRIGHT,
	BaseMaterial3D.BILLBOARD_PARTICLES: Style.FACING,
}

static var _comment := RegEx.create_from_string(r"(?s)//[^\n]*|/\*.*?\*/")
static var _shows_behind := RegEx.create_from_string(r"\b(blend_add|blend_sub|blend_mul|hint_screen_texture)\b")
static var _cut_out := RegEx.create_from_string(r"\b(ALPHA_SCISSOR_THRESHOLD|ALPHA_HASH_SCALE|depth_prepass_alpha)\b")
static var _alpha := RegEx.create_from_string(r"\bALPHA\b(?!\s*=\s*1(\.0*)?f?\s*;)")
static var _is_glass := {} # by a shader's instance id


## The flags of Entry.Style.
static func style(material: Material) -> int:
	if material is ShaderMaterial:
		return Style.GLASS if material.shader and _is_shader_glass(material.shader) else 0
	var base := material as BaseMaterial3D
	if base == null:
		return 0
	var flags := facing(base.billboard_mode, base.fixed_size)
	var transparency := base.transparency
	var blend_mode := base.blend_mode
	if transparency and Cutouts.cuts(transparency):
		flags |= _cut_out_style(base)
	if flags & Style.FACING and not base.billboard_keep_scale:
		flags |= Style.UNSCALED
	var blends := transparency == BaseMaterial3D.TRANSPARENCY_ALPHA and (base.albedo_color.a < 1 or base.albedo_texture != null or base.vertex_color_use_as_albedo)
	var adds := blend_mode != BaseMaterial3D.BLEND_MODE_MIX and blend_mode != BaseMaterial3D.BLEND_MODE_PREMULT_ALPHA
	return flags | (Style.GLASS if blends or adds or base.refraction_enabled and base.albedo_color.a < 1 else 0)


static func facing(billboard: int, is_fixed_size: bool) -> int:
	return FACING[billboard] | (Style.FIXED_SIZE if is_fixed_size else 0)


## What a node draws this surface of a mesh with.
static func of(visual: Node3D, mesh: Mesh, index: int) -> Material:
	if visual is MeshInstance3D:
		return visual.get_active_material(index)
	var override: Material = visual.get("material_override")
	return override if override else mesh.surface_get_material(index)


static func _cut_out_style(material: BaseMaterial3D) -> int:
	if material.albedo_color.a >= Cutouts.threshold_of(material):
		return Style.CUT_OUT
	return Style.GLASS | (Style.UNSEEN if material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR else 0)


# Godot too decides this by the names that the code uses, whatever values it gives them.
static func _is_shader_glass(shader: Shader) -> bool:
	var id := shader.get_instance_id()
	if not _is_glass.has(id):
		# The renderer's copy has its includes and conditions resolved. Without a renderer it is empty.
		var code := RenderingServer.shader_get_code(shader.get_rid())
		code = _comment.sub(code if code else shader.code, "", true)
		_is_glass[id] = _shows_behind.search(code) != null or (_alpha.search(code) != null and _cut_out.search(code) == null)
		shader.changed.connect(func() -> void: _is_glass.erase(id), CONNECT_ONE_SHOT)
	return _is_glass[id]
