extends RefCounted
## Makes a surface coarser, by merging the vertices that share a cell of a grid.

const Surface := preload("../core/surface.gd")


## With at most this many triangles, which must be enough for a box.
static func within(surface: Surface, triangles: int) -> Surface:
	var cells := ceili(sqrt(triangles))
	var coarse := _merged(surface, cells)
	while coarse.triangle_count() > triangles and cells > 2:
		cells = clampi(int(cells * sqrt(float(triangles) / coarse.triangle_count())), 2, cells - 1)
		coarse = _merged(surface, cells)
	if coarse.corners and coarse.triangle_count() <= triangles:
		return coarse
	var box := Surface.box_round(surface.vertices)
	var corners := PackedVector3Array(range(8).map(box.get_endpoint))
	return surface.with_vertices(corners, [0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3], [])


# A cell keeps its outermost vertex, since their mean would shrink the shape.
static func _merged(surface: Surface, cells: int) -> Surface:
	var box := Surface.box_round(surface.vertices)
	var centre := box.get_center()
	var into_cells := Vector3.ONE * (cells - 0.001) / box.size.maxf(1e-9)
	var numbers := {}
	var points := PackedVector3Array()
	var merged := PackedInt32Array()
	var sources := [] # of each point, among the vertices
	for vertex in surface.vertices:
		var number: int = numbers.get_or_add(Vector3i((vertex - box.position) * into_cells), points.size())
		if number == points.size():
			points.append(vertex)
			sources.append(merged.size())
		elif vertex.distance_squared_to(centre) > points[number].distance_squared_to(centre):
			points[number] = vertex
			sources[number] = merged.size()
		merged.append(number)
	var seen := {}
	var corners := PackedInt32Array()
	for at in range(0, surface.corners.size(), 3):
		var triangle := [merged[surface.corners[at]], merged[surface.corners[at + 1]], merged[surface.corners[at + 2]]]
		triangle.sort()
		if triangle[0] != triangle[1] and triangle[1] != triangle[2] and not seen.has(triangle):
			seen[triangle] = true
			corners.append_array(triangle)
	var uvs := sources.map(func(source: int) -> Vector2: return surface.uvs[source]) if surface.uvs else []
	return surface.with_vertices(points, corners, uvs)
