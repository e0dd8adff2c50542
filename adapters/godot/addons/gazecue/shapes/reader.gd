extends RefCounted
## Reads what one node draws, as parts. Each kind of node has a subclass.
##
## What a node draws has three aspects, each of which can change: its style, its form, and that
## form's pose. The first two must be cheap to ask for.

const Cutouts := preload("cutouts.gd")
const Entry := preload("../core/entry.gd")
const Materials := preload("materials.gd")
const MeshData := preload("mesh_data.gd")
const Surface := preload("../core/surface.gd")

var visual: Node3D
## Whether it can change with no signal to say so, other than in style.
var changes_silently := true


## A rigid piece: a surface, a skin's share of one, copies of one, or a box.
class Part:
	var surface: Surface
	var bind := -1
	var box := AABB()
	## From the frame that it follows.
	var offset := Transform3D()
	## Its place among the styles.
	var slot := 0

	func _init(its_surface: Surface, its_slot := 0) -> void:
		surface = its_surface
		slot = its_slot


## The parts at one moment.
class Reading:
	var parts: Array[Part] = []
	## Round them all, in the node's frame.
	var box := AABB()
	## What the developer should be told.
	var problem := ""

	func include(more: AABB) -> void:
		box = box.merge(more) if box.has_surface() else more


func _init(node: Node3D) -> void:
	visual = node


## The flags of Entry.Style for each slot.
func styles(_camera: Camera3D) -> PackedInt32Array:
	return [0]


## For each slot, as Cutouts gives them. A slot with holes must have the style CUT_OUT.
func holes() -> Array[Dictionary]:
	return []


## What it is made of.
func form() -> Array:
	return []


## How that is bent or spread, or null.
func pose() -> Variant:
	return null


## A function that gives a Reading of the latest form in this pose. Any thread may call it.
func prepare(_pose: Variant) -> Callable:
	return func() -> Reading: return Reading.new()


## Round what is drawn, for an object that needs no parts.
func box(its_pose: Variant) -> AABB:
	return prepare(its_pose).call().box


## What a part follows.
func frame_of(_part: Part) -> Node3D:
	return visual


## Whether a new pose takes the place of the last in the engine, since that is unlikely to return.
func replaces_meshes() -> bool:
	return true


func _holes_of(mesh: Mesh) -> Array[Dictionary]:
	var found: Array[Dictionary] = []
	for index in mesh.get_surface_count():
		found.append(Cutouts.of_material(Materials.of(visual, mesh, index)))
	return found


func _style_of(material: Material) -> int:
	return Materials.style(material) | (Entry.Style.GLASS if visual.get("transparency") else 0)
