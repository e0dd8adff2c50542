extends "scenes.gd"
## Scenes in which what is drawn changes. They need a renderer, which is what holds a MultiMesh.


func thing(name: String, mesh: Mesh, material: Material = null) -> MeshInstance3D:
	var made := cube(name, Vector3.ZERO)
	made.mesh = mesh
	made.material_override = material
	mark(made)
	return made


func marked(node: Node3D, name: String, place := Vector3.ZERO) -> Node3D:
	mark(put(node, name, place, null))
	return node


func many(name: String, mesh: Mesh, count: int, place := Vector3.ZERO) -> MultiMesh:
	var made := MultiMesh.new()
	made.transform_format = MultiMesh.TRANSFORM_3D
	made.use_colors = true
	made.mesh = mesh
	made.instance_count = count
	for index in count:
		move(made, index, 0)
	marked(MultiMeshInstance3D.new(), name, place).multimesh = made
	return made


func move(copies: MultiMesh, index: int, height: float) -> void:
	copies.set_instance_transform(index, Transform3D(Basis.from_scale(Vector3(1, 2, 1)), Vector3(2 * index, height, 0)))


func grid(place: Vector3) -> GridMap:
	var made: GridMap = marked(GridMap.new(), "maze", place)
	made.mesh_library = MeshLibrary.new()
	made.mesh_library.create_item(0)
	made.mesh_library.set_item_mesh(0, cube_mesh)
	return made


func triangle(width: float, height: float) -> Array:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = PackedVector3Array([Vector3.ZERO, Vector3(width, 0, 0), Vector3(0, height, 0)])
	return arrays


func shaded(code: String) -> ShaderMaterial:
	var made := ShaderMaterial.new()
	made.shader = Shader.new()
	made.shader.code = "shader_type spatial;\n" + code
	return made


func flames(particles: GeometryInstance3D, name: String, place: Vector3) -> GeometryInstance3D:
	var source: Object = particles
	var quad := QuadMesh.new()
	quad.size *= 0.3
	if particles is GPUParticles3D:
		source = ParticleProcessMaterial.new()
		particles.process_material = source
	particles.set("draw_pass_1" if particles is GPUParticles3D else "mesh", quad)
	source.direction = Vector3.UP
	source.spread = 10
	source.gravity = Vector3.ZERO
	source.initial_velocity_max = 1
	return marked(particles, name, place)


func changing() -> void:
	var box := BoxMesh.new()
	thing("resized", box)
	mark(thing("crate", box)).shape = GazecueObject.Shape.BOX
	var swapped := thing("swapped", cube_mesh)
	var rebuilt := ArrayMesh.new()
	rebuilt.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, triangle(1, 1))
	thing("rebuilt", rebuilt)
	var grown := thing("grown", cube_mesh)
	var loot := cube("loot", Vector3(4, 0, 0), thing("robbed", cube_mesh))
	var carved := marked(CSGBox3D.new(), "carved")
	var fence := many("fence", cube_mesh, 400, Vector3(0, 0, -5))
	fence.visible_instance_count = 300
	var flock := many("flock", cube_mesh, 3)
	var ball := SphereMesh.new()
	many("grove", ball, 250)
	many("wood", ball, 600)
	var maze := grid(Vector3(0, 10, 0))
	maze.mesh_library.set_item_mesh_transform(0, Transform3D(Basis(), Vector3(0.25, 0, 0)))
	maze.set_cell_item(Vector3i(0, 0, 0), 0)
	maze.set_cell_item(Vector3i(3, 0, 1), 0, maze.get_orthogonal_index_from_basis(Basis(Vector3.UP, PI)))
	var head := ArrayMesh.new()
	head.blend_shape_mode = Mesh.BLEND_SHAPE_MODE_NORMALIZED
	head.add_blend_shape("open")
	head.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, triangle(1, 1), [triangle(1, 3)])
	var face := thing("face", head)
	var whisper := thing("whisper", head)
	var cloth := SoftBody3D.new()
	cloth.mesh = PlaneMesh.new()
	marked(cloth, "cloth", Vector3(0, 50, 0))
	var faded := materials()
	flames(CPUParticles3D.new(), "ashes", Vector3.ZERO).emitting = false
	thing("shadow", cube_mesh).cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	var facing := StandardMaterial3D.new()
	facing.billboard_mode = BaseMaterial3D.BILLBOARD_ENABLED
	thing("poster", QuadMesh.new(), facing)
	var sprite: Sprite3D = marked(Sprite3D.new(), "sprite")
	sprite.texture = ImageTexture.create_from_image(Image.create_empty(100, 50, false, Image.FORMAT_RGB8))
	sprite.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	# They would be slow to draw in software.
	camera.far = 0.1
	camera.position.z = -2
	await join()

	box.size.x = 3
	swapped.mesh = BoxMesh.new()
	swapped.mesh.size *= 2
	rebuilt.clear_surfaces()
	rebuilt.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLE_STRIP, triangle(3, 3))
	cube("branch", Vector3(4, 0, 0), empty("joint", Vector3.ZERO, grown))
	mark(loot)
	put(CSGBox3D.new(), "hole", Vector3(0.5, 0, 0), carved).operation = CSGShape3D.OPERATION_SUBTRACTION
	move(fence, 7, 9)
	maze.set_cell_item(Vector3i(1, 0, 2), 0)
	face.set_blend_shape_value(0, 0.5)
	whisper.set_blend_shape_value(0, 0.002)
	faded.albedo_color.a = 0.5
	camera.rotation_degrees.y = 90
	for id: String in ["resized", "crate", "swapped", "rebuilt", "carved", "fence", "maze", "face", "faded"]:
		mark(root.get_node(id)).reshaped.connect(func() -> void: root.get_node(id).set_meta("noticed", true))
		root.get_node(id).add_to_group("changed")
	await until(func() -> bool: return get_nodes_in_group("changed").all(func(node: Node) -> bool: return node.has_meta("noticed")))
	for height: int in [1, 3, 5, 7]:
		move(flock, 1, height)
		await mark(root.get_node("flock")).reshaped
	await until(func() -> bool: return cloth.get_point_transform(0).y < 47)
	for _change in 2: # a busy computer may have put off all earlier checks
		await mark(cloth).reshaped
		await frames(2)


func materials() -> StandardMaterial3D:
	thing("pane", cube_mesh, shaded("void fragment() { ALPHA = 0.3; }"))
	thing("glow", cube_mesh, shaded("render_mode blend_add;"))
	var include := FileAccess.open("res://fade.gdshaderinc", FileAccess.WRITE)
	include.store_string("void fragment() { ALPHA *= 0.3; }")
	include.close()
	thing("included", cube_mesh, shaded('#include "res://fade.gdshaderinc"'))
	thing("leaf", cube_mesh, shaded("void fragment() { ALPHA = UV.x; ALPHA_SCISSOR_THRESHOLD = 0.5; }"))
	thing("plain", cube_mesh, shaded("void fragment() { ALPHA = 1.0; /* not ALPHA = 0.5; */ }"))
	thing("unused", cube_mesh, shaded("void fragment() {\n#ifdef FADE\nALPHA = 0.5;\n#endif\n}"))
	var blended := StandardMaterial3D.new()
	blended.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	thing("solid", cube_mesh, blended.duplicate())
	thing("faded", cube_mesh, blended)
	return blended


## Prints how red the middle of the picture is before, during and after a cue.
func lit_grid() -> void:
	var maze := grid(Vector3(-1, 0.5, -4))
	maze.set_cell_item(Vector3i.ZERO, 0)
	maze.add_child(GazecueCueDisplay.new())
	await join()
	for state: String in ["done", "on", "done"]:
		say(state, {"object": "maze", "highlight": 1.0})
		await frames(3)
		await RenderingServer.frame_post_draw
		var picture := root.get_texture().get_image()
		print(JSON.stringify({"red": picture.get_pixelv(picture.get_size() / 2).r8}))


## Against a real engine. A vase stands behind the smoke, and the sign is a billboard that is side on.
func looks() -> void:
	headset.gaze_source = GazecueHeadset.GazeSource.SCRIPT
	headset.headset_id = "looks"
	var wall := cube("wall", Vector3(0, 0, -8))
	wall.scale = Vector3(30, 10, 1)
	mark(wall).competes = false
	flames(GPUParticles3D.new(), "fire", Vector3(-2, 1, -4))
	flames(CPUParticles3D.new(), "smoke", Vector3(2, 1, -4))
	mark(cube("vase", Vector3(3, 1.5, -6)))
	var sign: Label3D = marked(Label3D.new(), "sign", Vector3(0, 1.5, -4))
	sign.text = "This way to the exit"
	sign.billboard = BaseMaterial3D.BILLBOARD_FIXED_Y
	sign.rotation_degrees.y = 90
	await look_at_each([Vector3(-2, 0, -4), Vector3(0.6, 0, -4), Vector3(2, 0, -4)])


func look_at_each(places: Array[Vector3]) -> void:
	await join()
	var entered := []
	headset.event_received.connect(func(event: Dictionary) -> void:
		if event["type"] == "object_enter":
			entered.append(event["object"]))
	for place in places:
		entered.clear()
		while entered.is_empty():
			headset.push_gaze(place)
			await process_frame
		print("look at ", entered[0])
