extends "scenes.gd"
## Scenes in which the link keeps many frames. They run on a made-up clock.

const Link := preload("res://addons/gazecue/core/link.gd")
const Requests := preload("res://addons/gazecue/core/requests.gd")

const HELLO := {"type": "hello", "headset": "p01"}
const FRAME_S := 0.25
const CARRIERS := {"@head": Transform3D()}


# It works only when asked for events, so no frame is written before or after its turn.
class SteppedLink extends Link:
	func _run(_link: RefCounted, _earlier: Array[Thread]) -> void:
		pass


func long_cut() -> void:
	await cut(63, 0)


func heavy_cut() -> void:
	await cut(28, 750_000)


## Ends with more on its way than the sockets hold.
func heavy_end() -> void:
	headset.free()
	var link := Link.new(address, HELLO, Requests.new({"id": "p01"}))
	await until(link.is_open)
	for index in 60:
		link.frame(index * FRAME_S, CARRIERS, [], [])
		link.gaze(index * FRAME_S, {"direction": Vector3.FORWARD, "padding": "x".repeat(400_000)})
	link.close()
	Link.wait_for_closing()


## A cup moves once in each trial, and a trial starts each second.
func cut(duration_s: float, bytes_a_frame: int) -> void:
	headset.free()
	var link := SteppedLink.new(address, HELLO, Requests.new({"id": "p01"}))
	link._thread.wait_to_finish()
	link._thread = null
	var time := 0.0
	while time < duration_s:
		if time == floorf(time):
			link.request({"type": "trial_start", "trial": str(time)})
			link.request({"type": "object", "id": "cup", "position": Vector3(time, 0, 0), "radius": 1})
		link.frame(time, CARRIERS, [], [])
		link.gaze(time, {"direction": Vector3.FORWARD, "padding": "x".repeat(bytes_a_frame)})
		time += FRAME_S
	while not link.is_open():
		link.take_events()
		await process_frame
	link.frame(time, CARRIERS, [], [])
	link.gaze(time + FRAME_S, {"direction": Vector3.FORWARD})
	while not link.has_ended():
		link.close()
		await process_frame
