class_name GazecueTrial
extends Node
## A trial lasts while this is enabled and in the tree: add it with what appears at the onset.

static var _count := 0
static var _open: GazecueTrial

@export var enabled := true:
	set(value):
		_due = value and (_due or not enabled)
		enabled = value
		if not value:
			_end()
## Empty numbers the trials from 1.
@export var trial_name := ""
@export var condition := ""
## Empty takes every object that competes.
@export var objects: Array[GazecueObject] = []

var _due := false


func _init() -> void:
	process_priority = 9000 # after the scripts that enable it, so that it begins in their frame


func _enter_tree() -> void:
	_due = enabled


func _exit_tree() -> void:
	_end()


func _process(_delta: float) -> void:
	if not _due:
		return
	_due = false
	_count += 1
	var headset := GazecueHeadset.current
	if headset == null:
		push_warning("gazecue: a trial began with no GazecueHeadset in the tree, and is lost")
		return
	var options := {"condition": condition} if condition else {}
	if objects:
		options["objects"] = Array(objects).filter(is_instance_valid).map(func(each: GazecueObject) -> String: return each.id)
	_open = self
	headset.start_trial(trial_name if trial_name else str(_count), options)


func _end() -> void:
	if _open == self:
		_open = null
		if GazecueHeadset.current:
			GazecueHeadset.current.end_trial()
