extends RefCounted
## A texture's alpha as it was when read, and the masks that it gives. A texture that changes gets
## another. Only the reading is done in the main thread.

const CELLS := 128 # a side, at most
const MOST_SAMPLES := 8 # along a cell's side
const MOST_MASKS := 64 # that are kept, since a threshold may be animated
# These change with no signal, so what was read would not stay true.
const LIVE: Array[String] = ["ViewportTexture", "AnimatedTexture", "CameraTexture", "ExternalTexture", "Texture2DRD"]

static var _known := {} # by the texture's instance id

var _unread: WeakRef # the texture
var _lock := Mutex.new() # guards the next two
var _image: Image
var _masks := {}


static func of(texture: Texture2D) -> RefCounted:
	var id := texture.get_instance_id()
	if not _known.has(id):
		for other: int in _known.keys():
			if not is_instance_id_valid(other):
				_known.erase(other)
		_known[id] = new()
		_known[id]._unread = null if LIVE.any(texture.is_class) else weakref(texture)
		texture.changed.connect(func() -> void: _known.erase(id), CONNECT_ONE_SHOT)
	return _known[id]


## Must come before `mask`. The first call waits for the GPU.
func read() -> void:
	var texture: Texture2D = _unread.get_ref() if _unread else null
	_unread = null
	var image := texture.get_image() if texture else null
	if image and not image.is_empty():
		_image = image.duplicate() # some textures give their own, which is not ours to change


## The protocol's `mask` for a region, in shares of the texture's size. Empty if that has no holes,
## or cannot be read. Any thread may ask.
func mask(threshold: float, region: Rect2) -> Dictionary:
	_lock.lock()
	if not _masks.has([threshold, region]):
		if _masks.size() >= MOST_MASKS:
			_masks.clear()
		_masks[[threshold, region]] = _mask_of(_cropped(region), threshold) if _unpack() else {}
	var found: Dictionary = _masks[[threshold, region]]
	_lock.unlock()
	return found


# Leaves no more than masks need, and says whether there is an image.
func _unpack() -> bool:
	if _image == null or (_image.is_compressed() and _image.decompress() != OK):
		_image = null
		return false
	_image.clear_mipmaps()
	var size := _image.get_size().mini(CELLS * MOST_SAMPLES)
	_image.resize(size.x, size.y, Image.INTERPOLATE_NEAREST)
	_image.convert(Image.FORMAT_LA8)
	return true


func _cropped(region: Rect2) -> Image:
	var size := Vector2(_image.get_size())
	return _image.get_region(Rect2i((region.position * size).round(), (region.size * size).round().maxf(1)))


# Each halving averages four samples, so a cell ends as the share of its samples that are drawn.
static func _mask_of(image: Image, threshold: float) -> Dictionary:
	var cells := image.get_size().mini(CELLS)
	var samples := nearest_po2(ceili(float(maxi(image.get_width(), image.get_height())) / CELLS))
	image.resize(cells.x * samples, cells.y * samples, Image.INTERPOLATE_NEAREST)
	var bits := BitMap.new()
	bits.create_from_image_alpha(image, threshold - 1e-5) # Godot draws what is at the threshold
	var shares := bits.convert_to_image()
	while shares.get_width() > cells.x:
		shares.shrink_x2()
	var drawn := shares.get_data()
	for cell in drawn.size():
		drawn[cell] = int(drawn[cell] >= 127)
	return {"width": cells.x, "height": cells.y, "drawn": Marshalls.raw_to_base64(drawn)} if drawn.has(0) else {}
