extends RefCounted
## One headset's link to the engine. The app only hands over values; a thread compares, writes,
## sends and reads. Where there are no threads, `take_events` does that work.

const Connection := preload("connection.gd")
const JsonText := preload("json_text.gd")
const PosedObjects := preload("posed_objects.gd")
const Requests := preload("requests.gd")

const GAZE_WAIT_S := 0.25 # the oldest that a tracker's sample can be and keep its time
const LINGER_S := 2.0 # after closing, to reach the engine
const DELIVER_S := 10.0 # or, while it answers, for it to take all: a scene's meshes can be slow
const RESTATE_S := 5.0
const MAX_UNREAD := 20_000 # events, while the app is paused; the oldest are dropped

static var _closing: Array[Thread] = []

var _lock := Mutex.new() # guards the next four
var _jobs: Array[Callable] = []
var _unread: Array[Dictionary] = []
var _newest_hint := {}
var _closed_at := INF

var _thread: Thread
var _connection: Connection
var _requests: Requests
var _objects := PosedObjects.new()
var _session := -1
var _gaze_is_head: bool
# Frames must leave in time order, so each waits here for the gaze that was sampled before it.
var _waiting: Array[Array] = []
var _sent_until := -INF
var _restated_at := -INF # in this cut
var _meshes_at_cut: Array[PackedByteArray] = [] # the kept frames need them, even if the scene has changed since


func _init(address: String, hello: Dictionary, requests: Requests) -> void:
	_connection = Connection.new(address, hello)
	_requests = requests
	_gaze_is_head = hello.get("gaze_source") == "head"
	if not OS.has_feature("nothreads"):
		_thread = Thread.new()
		_thread.start(_run.bind(self, _closing))
		_closing = []


## The clock of all stamps, in seconds.
static func now() -> float:
	return Time.get_ticks_usec() / 1e6


## The program's end must wait for this, or the last frames are lost.
static func wait_for_closing() -> void:
	while _closing:
		_closing.pop_back().wait_to_finish()


## Any scene message. It leaves with the next frame, after that frame's entries.
func request(message: Dictionary) -> void:
	_put(_requests.add.bind(message.duplicate(true)))


func arm_again(trigger_id: String) -> void:
	_put(_requests.arm_again.bind(trigger_id))


## Ends what belongs to a scene: its trial, marker, guides, triggers and objects.
func end_scene() -> void:
	_put(_end_scene)


## See PosedObjects.describe. The caller must not change the arrays afterwards.
func frame(time: float, carriers: Dictionary, entries: Array, transforms: Array) -> void:
	_put(_write_frame.bind(time, carriers, entries, transforms))


## `fields` are those of the protocol's `gaze`. Any thread may call.
func gaze(time: float, fields: Dictionary) -> void:
	_put(_write_gaze.bind(time, fields))


## All that the engine has said since the last call, but hints.
func take_events() -> Array[Dictionary]:
	if _thread == null:
		_step(false)
	_lock.lock()
	var events := _unread
	_unread = []
	_lock.unlock()
	return events


func newest_hint() -> Dictionary:
	_lock.lock()
	var hint := _newest_hint
	_lock.unlock()
	return hint


## While it is not, frames are kept for 30 to 35 s.
func is_open() -> bool:
	return _connection.is_flowing


## Whether the engine has refused it for good.
func has_ended() -> bool:
	return _connection.has_ended


## Returns at once. What is kept is delivered in the background.
func close() -> void:
	_lock.lock()
	_closed_at = now()
	_lock.unlock()
	if _thread:
		_closing.append(_thread)
		_thread = null
	else:
		_step(true)


func _put(job: Callable) -> void:
	_lock.lock()
	_jobs.append(job)
	_lock.unlock()


# The first argument keeps the link alive after the app has let go of it.
func _run(_link: RefCounted, earlier: Array[Thread]) -> void:
	for thread in earlier: # one of which may still hold this id
		thread.wait_to_finish()
	while true:
		_lock.lock()
		var closed_at := _closed_at
		_lock.unlock()
		_step(closed_at < INF)
		var patience_s := DELIVER_S if _connection.is_flowing else LINGER_S
		if closed_at < INF and (now() > closed_at + patience_s or _connection.is_closed()):
			return
		OS.delay_usec(1000 if _connection.is_flowing else 10_000)


func _step(finishing: bool) -> void:
	_lock.lock()
	var jobs := _jobs
	_jobs = []
	_lock.unlock()
	for job in jobs:
		job.call()
	if finishing:
		_flush([])
	var said := _connection.step(now(), finishing)
	while _objects.problems:
		said.append({"type": "problem", "message": _objects.problems.pop_front()})
	if said:
		_hear(said)


func _end_scene() -> void:
	var messages: Array[String] = []
	_requests.end_scene()
	_requests.take_unsent(now(), messages)
	_objects.remove_all_but([], messages)
	_flush(messages)


# Sends all that waits, with no frame from the app.
func _flush(messages: Array[String]) -> void:
	_requests.take_unsent(now(), messages)
	if messages:
		_waiting.append([now(), _scene_field(messages), [] as Array[PackedByteArray]])
	_release_before(INF)


func _hear(said: Array[Dictionary]) -> void:
	for event in said:
		_requests.hear(event)
		if event["type"] == "status":
			_objects.note_missing(event.get("missing_meshes", []), now())
	_lock.lock()
	for event in said:
		if event["type"] == "foveation":
			_newest_hint = event
		else:
			_unread.append(event)
	if _unread.size() > MAX_UNREAD:
		_unread = _unread.slice(-MAX_UNREAD)
	_lock.unlock()


func _write_frame(time: float, carriers: Dictionary, entries: Array, transforms: Array) -> void:
	var messages: Array[String] = []
	var meshes: Array[PackedByteArray] = []
	if _session != _connection.session:
		_session = _connection.session
		_waiting.clear()
		_objects.forget()
		_requests.restate(time)
		_requests.add_subject_to(messages)
	_objects.describe(time, entries, transforms, carriers, messages, meshes)
	_requests.take_unsent(time, messages)
	var head: Transform3D = carriers["@head"]
	var fields := ',"head":{%s}' % JsonText.pose(head.origin, head.basis.get_rotation_quaternion())
	_waiting.append([time, fields + _scene_field(messages), meshes])
	if _connection.is_flowing:
		_restated_at = -INF
	if _connection.owes_all if _connection.is_flowing else time > _restated_at + RESTATE_S:
		_restate(time, carriers, entries, transforms)
	_release_before(INF if _gaze_is_head else time - GAZE_WAIT_S)


# Says what stands, for an engine that may get the kept frames and none before them.
func _restate(time: float, carriers: Dictionary, entries: Array, transforms: Array) -> void:
	var messages: Array[String] = []
	var meshes: Array[PackedByteArray] = []
	var with_meshes := _connection.is_flowing and not _connection.kept_all
	_objects.forget()
	_requests.restate(time, with_meshes)
	_requests.add_subject_to(messages)
	_objects.describe(time, entries, transforms, carriers, messages, meshes)
	_requests.take_unsent(time, messages)
	if not _connection.is_flowing and _restated_at == -INF:
		_meshes_at_cut = meshes.duplicate()
	if with_meshes:
		meshes.assign(_meshes_at_cut + meshes.filter(func(mesh: PackedByteArray) -> bool: return mesh not in _meshes_at_cut))
	else:
		meshes.clear()
	if _connection.is_flowing:
		_meshes_at_cut = []
	else:
		_restated_at = time
	_connection.owes_all = false
	_waiting.append([time, Connection.RESTATES + ('"all"' if _connection.is_flowing else '"scene"') + _scene_field(messages), meshes])


func _write_gaze(time: float, fields: Dictionary) -> void:
	_release_before(time)
	var joined: Array = _waiting.pop_front() if _waiting and _waiting[0][0] == time else [time, "", [] as Array[PackedByteArray]]
	joined[1] += ',"gaze":' + JsonText.of(fields)
	_release(joined)


func _release_before(time: float) -> void:
	while _waiting and _waiting[0][0] < time:
		_release(_waiting.pop_front())


# A frame made for an earlier session builds on what the engine has lost, so it is dropped.
func _release(waited: Array) -> void:
	_sent_until = maxf(_sent_until, waited[0])
	if _session == _connection.session:
		_connection.send(_sent_until, waited[1], waited[2])


static func _scene_field(messages: Array[String]) -> String:
	return Connection.SCENE + ",".join(messages) + "]" if messages else ""
