extends RefCounted
## Checks the followers in turn, a few in each frame, so that a large scene costs little.

const Follower := preload("follower.gd")

var _silent := Turns.new(0.1, 4) # those that can change with no signal
var _others := Turns.new(1.0, 3) # whose style still can
var _soon := {} # to be checked in each frame, as a set
var _checked_at := 0.0


class Turns:
	const MOST_IF_URGENT := 200

	var followers := []
	var _period_s: float
	var _most: int # in a frame
	var _next := 0.0

	func _init(period_s: float, most: int) -> void:
		_period_s = period_s
		_most = most

	## Those whose turn it is.
	func take(elapsed_s: float, is_urgent: bool) -> Array:
		var count := followers.size()
		var first := int(_next)
		_next += mini(count, MOST_IF_URGENT) if is_urgent else minf(count * minf(elapsed_s / _period_s, 1), _most)
		var taken := []
		for turn in range(first, int(_next)):
			taken.append(followers[turn % count])
		return taken


func follow(followers: Array) -> void:
	_silent.followers = []
	_others.followers = []
	for follower: Follower in followers:
		(_silent if follower.changes_silently() else _others).followers.append(follower)


func check_soon(follower: Follower) -> void:
	_soon[follower] = true


## With `is_urgent`, it checks all that it may, and waits for the answers.
func run(camera: Camera3D, is_urgent: bool) -> void:
	var now := Time.get_ticks_usec() / 1e6
	var due := _silent.take(now - _checked_at, is_urgent) if _silent.followers else []
	for follower: Follower in _others.take(now - _checked_at, is_urgent):
		if follower.has_new_material(camera, is_urgent):
			_soon[follower] = true
	_checked_at = now
	if _soon:
		due.append_array(_soon.keys())
		_soon = {}
	for follower: Follower in due:
		_check(follower, now, camera, is_urgent)


## Lets go of all followers.
func clear() -> void:
	for follower: Follower in _soon:
		follower.finish(0)
	_soon = {}
	follow([])


func _check(follower: Follower, now: float, camera: Camera3D, is_urgent: bool) -> void:
	if not (is_instance_valid(follower.reader.visual) and follower.reader.visual.is_inside_tree()):
		follower.finish(now)
		return
	var was_silent := follower.changes_silently()
	follower.check(now, camera, is_urgent)
	if follower.is_behind():
		_soon[follower] = true
	if follower.changes_silently() != was_silent:
		follow(_silent.followers + _others.followers)
