// Writes a mesh as bytes: in the binary form, or as JSON if it has holes, which that form cannot carry.

const MOST_JSON_BYTES = 60 * 2 ** 20; // of a message's 64 MB
const encoder = new TextEncoder();

export const isJson = (bytes) => bytes[0] === "{".charCodeAt(0);

export function meshBytes(message) {
  const { id, vertices, triangles, uvs, mask } = message;
  const refuse = (need) => {
    throw new RangeError(`gazecue: the mesh "${id}" needs ${need}`);
  };
  if (vertices.length % 3 || triangles.length % 3) refuse("three numbers a vertex and a triangle");
  if (!uvs && !mask) return binaryMesh(message);
  if (!uvs || !mask) refuse("both uvs and a mask, or neither");
  if (typeof uvs !== "string" && 3 * uvs.length !== 2 * vertices.length) refuse("two numbers a vertex in uvs");
  if (typeof mask.drawn !== "string" && mask.drawn?.length !== mask.width * mask.height) refuse("a value for each cell of its mask");
  const bytes = 20 * (vertices.length / 3) + 4 * triangles.length;
  if ((4 / 3) * bytes < MOST_JSON_BYTES) return jsonMesh(message);
  console.warn(`gazecue: the mesh "${id}" is too large to send with its holes, so it goes solid`);
  return binaryMesh(message);
}

function binaryMesh({ id, vertices, triangles }) {
  const name = encoder.encode(id);
  const end = 16 + 4 * (vertices.length + triangles.length);
  const bytes = new Uint8Array(end + name.length);
  bytes.set(encoder.encode("MESH"));
  new Uint32Array(bytes.buffer, 4, 3).set([vertices.length / 3, triangles.length / 3, name.length]);
  new Float32Array(bytes.buffer, 16, vertices.length).set(vertices);
  new Uint32Array(bytes.buffer, 16 + 4 * vertices.length, triangles.length).set(triangles);
  bytes.set(name, end);
  return bytes;
}

function jsonMesh({ id, vertices, triangles, uvs, mask }) {
  const lists = { vertices: base64(vertices, Float32Array), triangles: base64(triangles, Uint32Array), uvs: base64(uvs, Float32Array) };
  return encoder.encode(JSON.stringify({ type: "mesh", id, ...lists, mask: { ...mask, drawn: base64(mask.drawn, Uint8Array) } }));
}

function base64(numbers, Kind) {
  if (typeof numbers === "string") return numbers;
  const bytes = new Uint8Array(new Kind(numbers).buffer);
  if (bytes.toBase64) return bytes.toBase64();
  let text = "";
  for (let i = 0; i < bytes.length; i += 8192) text += String.fromCharCode.apply(null, bytes.subarray(i, i + 8192));
  return btoa(text);
}
