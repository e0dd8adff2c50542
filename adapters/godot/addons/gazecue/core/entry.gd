extends RefCounted
## One object as the link's thread sees it. It is replaced, never changed, so it needs no lock.

const Surface := preload("surface.gd")

enum Form { NONE, BOX, SPHERE, MESH }
## Flags for how a material draws. Those from FACING to FIXED_SIZE are a billboard's.
enum Style { GLASS = 1, UNSEEN = 2, FACING = 4, UPRIGHT = 8, UNSCALED = 16, FIXED_SIZE = 32, CUT_OUT = 64 }

const FOLLOWS_HEAD := Style.FACING | Style.FIXED_SIZE

var id: String
## An entry's id, "@rig", "@head" or "".
var parent := ""
## Further fields of the `object` message.
var fields := {}
var form := Form.NONE
## For a box or sphere, in the frame of the node that it follows.
var bounds := AABB()
## For a mesh: its surface, and the skin's bind or -1.
var surface: Surface
var bind := -1
## Whether a mesh that differs from this id's last takes its place, so that the engine keeps just one.
var replaces_mesh := false
## From the frame of the node that it follows.
var offset := Transform3D()
var style := 0
var holds_point_cloud := false
