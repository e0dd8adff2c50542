extends RefCounted
## Tells where a cut-out material or sprite has holes, without reading its texture.
##
## Holes are a dictionary, so that they compare by value. It is empty if none are known, or has:
## `alpha`, a TextureAlpha; the `threshold` below which that is a hole; the `region` of it that is
## used; the `placement` of a mesh's UVs in that region; and whether it `repeats`.

const TextureAlpha := preload("../core/texture_alpha.gd")

const WHOLE := Rect2(0, 0, 1, 1)
const HALF := 0.5 # alpha hash and depth pre-pass fade, and hide where they show more than they let through

# The Compatibility renderer has no alpha hash, and draws such a material solid.
static var _has_hash := RenderingServer.get_current_rendering_method() != "gl_compatibility"


## Whether this BaseMaterial3D.Transparency cuts holes.
static func cuts(transparency: int) -> bool:
	return transparency > BaseMaterial3D.TRANSPARENCY_ALPHA and (_has_hash or transparency != BaseMaterial3D.TRANSPARENCY_ALPHA_HASH)


static func is_cut_out(sprite: SpriteBase3D) -> bool:
	return sprite.alpha_cut and (_has_hash or sprite.alpha_cut != SpriteBase3D.ALPHA_CUT_HASH) and sprite.transparent and not sprite.material_override


## The alpha below which a cut-out material hides nothing.
static func threshold_of(material: BaseMaterial3D) -> float:
	return material.alpha_scissor_threshold if material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR else HALF


static func of_material(material: Material) -> Dictionary:
	var base := material as BaseMaterial3D
	if base == null or not cuts(base.transparency) or base.uv1_triplanar or base.albedo_texture_msdf:
		return {}
	var texture := base.albedo_texture
	while texture is AtlasTexture: # a material draws all of the atlas
		texture = texture.atlas
	var threshold := threshold_of(base)
	var opacity := base.albedo_color.a
	if texture == null or opacity < threshold or threshold <= 0: # then it is the same all over
		return {}
	var scale := base.uv1_scale
	var offset := base.uv1_offset
	var placement := Transform2D(Vector2(scale.x, 0), Vector2(0, scale.y), Vector2(offset.x, offset.y))
	return _holes(texture, threshold / opacity, WHOLE, placement, base.texture_repeat)


## For UVs that run from the top left corner of its rectangle to the bottom right.
static func of_sprite(sprite: SpriteBase3D) -> Dictionary:
	var texture := _texture_of(sprite)
	if texture == null:
		return {}
	var region := Rect2(Vector2.ZERO, texture.get_size())
	if sprite is Sprite3D:
		region = sprite.region_rect if sprite.region_enabled else region
		region.size /= Vector2(sprite.hframes, sprite.vframes)
		region.position += region.size * Vector2(sprite.frame_coords)
	while texture is AtlasTexture and texture.atlas:
		if texture.margin != Rect2(): # its neighbours in the atlas would fill the margin
			return {}
		region.position += texture.region.position
		texture = texture.atlas
	var size := texture.get_size()
	if not (region.has_area() and Rect2(Vector2.ZERO, size).grow(0.01).encloses(region)):
		return {}
	var flips := Vector2(sprite.flip_h, sprite.flip_v)
	var placement := Transform2D(Vector2(1 - 2 * flips.x, 0), Vector2(0, 1 - 2 * flips.y), flips)
	var threshold := sprite.alpha_scissor_threshold if sprite.alpha_cut == SpriteBase3D.ALPHA_CUT_DISCARD else HALF
	return _holes(texture, threshold, Rect2(region.position / size, region.size / size), placement, false)


static func _texture_of(sprite: SpriteBase3D) -> Texture2D:
	if sprite is Sprite3D:
		return sprite.texture
	var frames: SpriteFrames = sprite.sprite_frames
	return frames.get_frame_texture(sprite.animation, sprite.frame) if frames and frames.has_animation(sprite.animation) else null


static func _holes(texture: Texture2D, threshold: float, region: Rect2, placement: Transform2D, repeats: bool) -> Dictionary:
	return {&"alpha": TextureAlpha.of(texture), &"threshold": threshold, &"region": region, &"placement": placement, &"repeats": repeats}
