extends Node3D

func _ready() -> void:
	var headset := GazecueHeadset.new()
	headset.gaze_source = GazecueHeadset.GazeSource.MOUSE
	$Camera3D.add_child(headset)
	$Sphere.add_child(GazecueObject.new())
	$Cube.add_child(GazecueGuide.new())
	headset.start_trial("1")
	headset.first_look.connect(func(id: String) -> void: print("first look at ", id))
