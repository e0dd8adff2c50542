extends RefCounted
## Keeps a WebSocket to the engine open, and keeps frames until they are acknowledged, so that a
## cut loses none.

const JsonText := preload("json_text.gd")
const Piece := preload("piece.gd")

const SILENCE_S := 3.0
const RETRY_S := 1.0
const KEEP_S := 30.0
const MAX_AGE_S := 40.0 # beyond KEEP_S: time to the next restating frame, and to send them all
const MAX_KEPT_BYTES := 64_000_000
const MAX_QUEUED_BYTES := 256_000
const MAX_MESH_TEXT := 8_000_000 # more goes ahead in frames of its own, since none may exceed 64 MB
const RESTATES := ',"restates":'
const SCENE := ',"scene":['
const REFUSED := 1008
const FINAL_REFUSALS := {
	"origin": "this page is from a site that the engine does not allow",
	"token": "the token is missing or wrong",
	"hello": "the engine cannot use this headset's id or channels",
	"replaced": "another connection has taken this one's place",
}

## Counts the welcomes that made it forget the kept frames.
var session := 0
## The engine has asked for the kept frames, and waits for all that they build on.
var owes_all := false
## The kept frames began with the first, so they held every mesh.
var kept_all := false
var is_flowing := false
var has_ended := false

var _address: String
var _hello: Dictionary
var _socket: WebSocketPeer
var _greeted := false
var _was_refused := false
var _heard_at := 0.0
var _retry_at := 0.0
var _key := ""
var _heard := 0
var _kept := {} # by number: [time, meshes, text, bytes]
var _kept_bytes := 0
var _restating: Array[int] = [] # the numbers of the kept frames that restate, but for the first kept
var _first := 1
var _next_to_send := 1


func _init(address: String, hello: Dictionary) -> void:
	_address = address
	_hello = hello


## `fields` is the frame's JSON after its time, each field with a leading comma. Those of a
## frame that restates begin with RESTATES.
func send(time: float, fields: String, meshes: Array[PackedByteArray]) -> void:
	if has_ended:
		return
	var is_first := _first + _kept.size() == 1
	var restates := fields.begins_with(RESTATES)
	var binary: Array[PackedByteArray] = []
	var texts := ""
	for mesh in meshes:
		if not Piece.is_json(mesh):
			binary.append(mesh)
			continue
		texts += mesh.get_string_from_utf8() + ","
		if texts.length() > MAX_MESH_TEXT:
			_keep(time, _with_meshes(RESTATES + '"scene"' if restates else "", texts), [], is_first)
			texts = ""
	var seq := _keep(time, _with_meshes(fields, texts) if texts else fields, binary, is_first)
	if restates and seq > _first:
		_restating.append(seq)
	while _kept and _keeps_too_much(time):
		# The engine cannot tell what stood in the frames before the first that restates.
		_forget_through(_restating[0] - 1 if _restating and not is_flowing else _first)


## Does what is due, and returns what the engine has said. With `finishing`, closes once all is sent.
func step(now: float, finishing: bool) -> Array[Dictionary]:
	var said: Array[Dictionary] = []
	if _socket == null:
		if now >= _retry_at and not has_ended:
			_connect(now)
		return said
	if is_flowing:
		_send_frames(finishing)
	_socket.poll()
	var state := _socket.get_ready_state()
	if state == WebSocketPeer.STATE_OPEN and not _greeted:
		_greet(now)
	while _socket.get_available_packet_count() > 0:
		_heard_at = now
		var reader := JSON.new()
		if reader.parse(_socket.get_packet().get_string_from_utf8()) == OK and reader.data is Dictionary and reader.data.has("type"):
			_hear(reader.data)
			said.append(reader.data)
	if state == WebSocketPeer.STATE_CLOSED and _socket.get_close_code() == REFUSED and not _was_refused:
		said.append(_refusal(_socket.get_close_reason()))
		_hear(said[-1])
	# Frames that were dropped unsent leave a hole, after which the engine must start afresh.
	if state == WebSocketPeer.STATE_CLOSED or now - _heard_at > SILENCE_S or (is_flowing and _next_to_send < _first):
		_socket.close(-1) # not a close frame, which would say that the app has finished
		_socket = null
		is_flowing = false
		_retry_at = now + RETRY_S
	return said


func is_closed() -> bool:
	return _socket == null and (has_ended or (_key == "" and _retry_at > 0))


func _connect(now: float) -> void:
	_socket = WebSocketPeer.new()
	_socket.inbound_buffer_size = 1 << 22
	_socket.outbound_buffer_size = 2 * MAX_KEPT_BYTES # a limit, not an allocation
	_socket.max_queued_packets = 1 << 15
	_socket.connect_to_url(_address)
	_greeted = false
	_was_refused = false
	_heard_at = now


func _greet(now: float) -> void:
	var hello := _hello.merged({"time": now, "keep_s": KEEP_S, "first_seq": _first})
	if _key != "":
		hello.merge({"key": _key, "heard": _heard})
	_socket.send_text(JsonText.of(hello))
	_greeted = true


func _hear(said: Dictionary) -> void:
	match said["type"]:
		"welcome":
			_key = said.get("key", "")
			kept_all = _first == 1
			owes_all = said.get("backlog", false)
			if owes_all:
				_heard = 0
			elif said.get("resumed", false):
				_forget_through(said.get("received", 0))
			else:
				_forget_through(_first + _kept.size())
				_first = 1
				_heard = 0
				session += 1
			_next_to_send = _first
			is_flowing = true
		"ack":
			_forget_through(mini(said.get("received", 0), _next_to_send - 1))
		"refused":
			_was_refused = true
			has_ended = not said.get("retry", false)
	if said.get("serial") != null:
		_heard = said["serial"]


# WebSocketPeer discards a message that comes together with the close, so the code must do.
static func _refusal(code: String) -> Dictionary:
	var reason: String = FINAL_REFUSALS.get(code, "the id is in use" if code == "taken" else code)
	return {"type": "refused", "code": code, "reason": reason, "retry": not FINAL_REFUSALS.has(code)}


func _send_frames(finishing: bool) -> void:
	while _socket.get_ready_state() == WebSocketPeer.STATE_OPEN and _socket.get_current_outbound_buffered_amount() < MAX_QUEUED_BYTES:
		if not _kept.has(_next_to_send):
			if finishing and _socket.get_current_outbound_buffered_amount() == 0:
				has_ended = true
				_socket.close(1000)
			return
		for mesh: PackedByteArray in _kept[_next_to_send][1]:
			_socket.send(mesh)
		_socket.send_text(_kept[_next_to_send][2])
		_next_to_send += 1


# The first frame holds the whole scene's meshes, which must not cost it its trial, so it is not counted.
func _keep(time: float, fields: String, binary_meshes: Array[PackedByteArray], is_first: bool) -> int:
	var seq := _first + _kept.size()
	var text := '{"type":"frame","seq":%d,"time":%.6f%s}' % [seq, time, fields]
	var bytes := text.length()
	for mesh in binary_meshes:
		bytes += mesh.size()
	_kept[seq] = [time, binary_meshes, text, 0 if is_first else bytes]
	_kept_bytes += _kept[seq][3]
	return seq


# Each of the meshes' `texts` ends in a comma. They go before the objects that use them.
static func _with_meshes(fields: String, texts: String) -> String:
	var at := fields.find(SCENE)
	return fields.insert(at + SCENE.length(), texts) if at >= 0 else fields + SCENE + texts.left(-1) + "]"


func _keeps_too_much(time: float) -> bool:
	if time - _kept[_first][0] > MAX_AGE_S:
		return true
	var has_enough_without := not _restating.is_empty() and time - float(_kept[_restating[0]][0]) > KEEP_S
	return not is_flowing and (has_enough_without or _kept_bytes > MAX_KEPT_BYTES)


func _forget_through(seq: int) -> void:
	while _first <= seq and _kept:
		_kept_bytes -= _kept[_first][3]
		_kept.erase(_first)
		_first += 1
	while _restating and _restating[0] <= _first:
		_restating.pop_front()
