extends "changes.gd"
## White cut-outs before a red wall, one to a square metre. Saves the picture, and prints their names.

const COLUMNS := 5
const DISTANCE_M := 10.0

var names: Array[String] = []
var card := QuadMesh.new()
var letter := ImageTexture.create_from_image(picture(Vector2i(64, 64)))


## An F, which no flip or turn leaves the same, and with `faint` a patch of that alpha.
func picture(size: Vector2i, faint := 0.0) -> Image:
	var made := Image.create_empty(size.x, size.y, false, Image.FORMAT_RGBA8)
	made.fill(Color(1, 1, 1, 0))
	for bar: Rect2 in [Rect2(0, 0, 2, 7), Rect2(0, 0, 7, 2), Rect2(0, 3, 5, 1), Rect2(4, 5, 4, 3)]:
		made.fill_rect(Rect2(bar.position * Vector2(size) / 8, bar.size * Vector2(size) / 8), Color(1, 1, 1, faint if bar.position.x else 1.0))
	return made


func cut(texture: Texture2D, settings := {}) -> StandardMaterial3D:
	var made := StandardMaterial3D.new()
	made.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	made.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	made.texture_filter = BaseMaterial3D.TEXTURE_FILTER_NEAREST
	made.albedo_texture = texture
	return with(made, settings)


func with(object: Object, settings: Dictionary) -> Object:
	for setting: String in settings:
		object.set(setting, settings[setting])
	return object


func shown(name: String, node: Node3D, settings := {}) -> Node3D:
	var place := Vector2(names.size() % COLUMNS, floori(names.size() / float(COLUMNS))) - Vector2.ONE * (COLUMNS - 1) / 2
	names.append(name)
	return marked(with(node, settings), name, Vector3(place.x, -place.y, 0))


func on_card(name: String, material: Material) -> MeshInstance3D:
	return shown(name, MeshInstance3D.new(), {"mesh": card, "material_override": material})


func half_card(x: float) -> Array:
	return with(QuadMesh.new(), {"size": Vector2(0.45, 0.9), "center_offset": Vector3(x, 0, 0)}).get_mesh_arrays()


func cutouts() -> void:
	root.size = Vector2i.ONE * 100 * COLUMNS
	camera.position = Vector3(0.0013, 0.0013, DISTANCE_M) # so that no edge lies on the middle of a pixel
	camera.fov = rad_to_deg(2 * atan(COLUMNS / 2.0 / DISTANCE_M))
	card.size *= 0.9
	var wall := thing("wall", cube_mesh, cut(null, {"albedo_color": Color.RED}))
	with(wall, {"position": Vector3(0, 0, -2), "scale": Vector3(20, 20, 1)})
	materials_on_cards()
	other_meshes()
	sprites()
	var late := on_card("late", cut(letter, {"transparency": BaseMaterial3D.TRANSPARENCY_DISABLED}))
	var repainted := ImageTexture.create_from_image(picture(Vector2i(64, 64), 1))
	on_card("repainted", cut(repainted))
	var scrolled := on_card("scrolled", cut(letter))
	var bent := bending()
	await join()

	late.material_override.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	repainted.update(picture(Vector2i(64, 64)))
	bent.set_blend_shape_value(0, 1)
	for step in 4:
		scrolled.material_override.uv1_offset.x += 0.125
		if step < 2:
			headset.start_trial(str(step)) # which has all checked at once
		await mark(scrolled).reshaped
		await frames(2)
	await RenderingServer.frame_post_draw
	root.get_texture().get_image().save_png(OS.get_cmdline_user_args()[1])
	print(JSON.stringify({"names": names}))


func materials_on_cards() -> void:
	var faint := ImageTexture.create_from_image(picture(Vector2i(300, 100), 0.6))
	var packed := picture(Vector2i(2048, 2048))
	packed.generate_mipmaps()
	ProjectSettings.set_setting("rendering/textures/vram_compression/compress_with_gpu", false)
	packed.compress(Image.COMPRESS_S3TC)
	on_card("scissor", cut(letter))
	on_card("plain", cut(letter, {"transparency": BaseMaterial3D.TRANSPARENCY_DISABLED}))
	on_card("whole", cut(ImageTexture.create_from_image(picture(Vector2i(8, 8)).get_region(Rect2i(0, 0, 2, 2)))))
	on_card("hash", cut(letter, {"transparency": BaseMaterial3D.TRANSPARENCY_ALPHA_HASH}))
	on_card("pre_pass", cut(letter, {"transparency": BaseMaterial3D.TRANSPARENCY_ALPHA_DEPTH_PRE_PASS}))
	on_card("faint", cut(faint))
	on_card("threshold", cut(faint, {"alpha_scissor_threshold": 0.7}))
	on_card("albedo", cut(faint, {"albedo_color": Color(1, 1, 1, 0.7)}))
	on_card("gone", cut(letter, {"albedo_color": Color(1, 1, 1, 0.3)}))
	on_card("compressed", cut(ImageTexture.create_from_image(packed)))
	var tiling := {"uv1_scale": Vector3(3, -2, 1), "uv1_offset": Vector3(-0.3, 1.2, 0)}
	on_card("tiled", cut(letter, tiling)).rotation_degrees = Vector3(20, 30, 0)
	on_card("clamped", cut(letter, tiling.merged({"texture_repeat": false})))


func other_meshes() -> void:
	var halves := ArrayMesh.new()
	for index in 2:
		halves.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, half_card(0.45 * index - 0.225))
		halves.surface_set_material(index, cut(letter if index else null))
	shown("surfaces", MeshInstance3D.new(), {"mesh": halves})

	var copies: MultiMesh = with(MultiMesh.new(), {"transform_format": MultiMesh.TRANSFORM_3D, "mesh": halves, "instance_count": 2})
	var library := MeshLibrary.new()
	library.create_item(0)
	library.set_item_mesh(0, halves)
	library.set_item_mesh_transform(0, Transform3D(Basis.from_scale(Vector3(1, 0.4, 1)), Vector3.ZERO))
	var cells: GridMap = shown("grid", GridMap.new(), {"mesh_library": library, "cell_size": Vector3.ONE * 0.45, "cell_center_x": false, "cell_center_z": false})
	for index in 2:
		copies.set_instance_transform(index, Transform3D(Basis(Vector3.BACK, PI * index).scaled(Vector3(1, 0.4, 1)), Vector3(0, 0.45 * index - 0.225, 0)))
		cells.set_cell_item(Vector3i(0, -index, 0), 0)
	shown("copies", MultiMeshInstance3D.new(), {"multimesh": copies})

	var skeleton: Skeleton3D = shown("skin", Skeleton3D.new())
	var tool := SurfaceTool.new()
	tool.begin(Mesh.PRIMITIVE_TRIANGLES)
	for bone in 2:
		skeleton.add_bone(str(bone))
		var half := half_card(0.45 * bone - 0.225)
		for corner: int in half[Mesh.ARRAY_INDEX]:
			tool.set_bones([bone, 0, 0, 0])
			tool.set_weights([1, 0, 0, 0])
			tool.set_uv(half[Mesh.ARRAY_TEX_UV][corner] * (1 + bone))
			tool.add_vertex(half[Mesh.ARRAY_VERTEX][corner])
	skeleton.add_child(with(MeshInstance3D.new(), {"mesh": tool.commit(), "material_override": cut(letter), "skin": skeleton.create_skin_from_rest_transforms(), "skeleton": ^".."}))
	skeleton.set_bone_pose_scale(1, Vector3(1, 0.7, 1))


func bending() -> MeshInstance3D:
	var shapes := [[], []]
	for index in 2:
		shapes[index].resize(Mesh.ARRAY_MAX)
		shapes[index][Mesh.ARRAY_VERTEX] = half_card(0.45 * index - 0.225)[Mesh.ARRAY_VERTEX]
	for field: int in [Mesh.ARRAY_TEX_UV, Mesh.ARRAY_INDEX]:
		shapes[0][field] = half_card(0)[field]
	var mesh: ArrayMesh = with(ArrayMesh.new(), {"blend_shape_mode": Mesh.BLEND_SHAPE_MODE_NORMALIZED})
	mesh.add_blend_shape("across")
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, shapes[0], [shapes[1]])
	return shown("bent", MeshInstance3D.new(), {"mesh": mesh, "material_override": cut(letter)})


func sprites() -> void:
	var usual := {"texture": letter, "alpha_cut": SpriteBase3D.ALPHA_CUT_DISCARD, "pixel_size": 0.014, "texture_filter": BaseMaterial3D.TEXTURE_FILTER_NEAREST}
	shown("sprite", Sprite3D.new(), usual)
	shown("sheet", Sprite3D.new(), usual.merged({"hframes": 2, "frame": 1, "flip_v": true, "axis": Vector3.AXIS_X})).rotation_degrees.y = -90
	shown("hashed_sprite", Sprite3D.new(), usual.merged({"alpha_cut": SpriteBase3D.ALPHA_CUT_HASH}, true))
	var frames_of := SpriteFrames.new()
	frames_of.add_frame("default", with(AtlasTexture.new(), {"atlas": letter, "region": Rect2(8, 8, 48, 56)}))
	shown("atlas", AnimatedSprite3D.new(), usual.merged({"sprite_frames": frames_of, "flip_h": true, "axis": Vector3.AXIS_Y})).rotation_degrees.x = 90


## Against a real engine: a look through a gap in a fence, and one at a bar.
func fenced() -> void:
	headset.gaze_source = GazecueHeadset.GazeSource.SCRIPT
	headset.headset_id = "fenced"
	with(thing("fence", card, cut(letter)), {"position": Vector3(0, 1.5, -2), "scale": Vector3.ONE * 4})
	with(thing("house", cube_mesh), {"position": Vector3(0, 1.5, -6), "scale": Vector3(10, 10, 1)})
	await look_at_each([Vector3(1, -1, -2), Vector3(-1.5, 1, -2)])


## Its meshes are more text than goes in one frame.
func hedge() -> void:
	camera.far = 0.1
	many("hedge", with(PlaneMesh.new(), {"material": cut(letter), "subdivide_width": 16, "subdivide_depth": 16}), 600, Vector3(0, -5, 0))
	await join()
