// Writes a frame's scene as bytes, which are quicker than a string both to make and to send.

const encoder = new TextEncoder();
const [COMMA, MINUS, POINT, ZERO] = encoder.encode(",-.0");
const ROTATION = encoder.encode('],"rotation":[');
const CLOSING = encoder.encode("]}");
const POSE_BYTES = 160;

/** The start of an object's message, from the JSON of all but its pose. */
export const openingOf = (text) => encoder.encode(`${text.slice(0, -1)},"position":[`);

export class JsonList {
  #bytes = new Uint8Array(2 ** 16);
  #end = 0;

  add(text) {
    const start = this.#begin(3 * text.length);
    this.#end = start + encoder.encodeInto(text, this.#bytes.subarray(start)).written;
  }

  /** An object with a position and a rotation: seven numbers, each under a billion. */
  addPosed(opening, pose) {
    let end = this.#begin(opening.length + POSE_BYTES);
    const bytes = this.#bytes;
    bytes.set(opening, end);
    end += opening.length;
    for (let i = 0; i < 7; i++) {
      if (i === 3) end = copy(ROTATION, bytes, end);
      else if (i) bytes[end++] = COMMA;
      // To five decimals.
      const size = Math.abs(pose[i]) + 5e-6;
      let whole = size | 0;
      let fraction = ((size - whole) * 1e5) | 0;
      if (pose[i] < 0) bytes[end++] = MINUS;
      for (let rest = whole; rest > 9; rest = (rest / 10) | 0) end++;
      for (let at = end++; whole || at === end - 1; whole = (whole / 10) | 0) bytes[at--] = ZERO + (whole % 10);
      bytes[end] = POINT;
      for (let at = end + 5; at > end; fraction = (fraction / 10) | 0) bytes[at--] = ZERO + (fraction % 10);
      end += 6;
    }
    this.#end = copy(CLOSING, bytes, end);
  }

  /** What was added, between commas; null if nothing. It holds until more is added. */
  take() {
    const bytes = this.#end ? this.#bytes.subarray(0, this.#end) : null;
    this.#end = 0;
    return bytes;
  }

  #begin(mostBytes) {
    if (this.#end + mostBytes >= this.#bytes.length) {
      const larger = new Uint8Array(2 * (this.#end + mostBytes));
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    if (this.#end) this.#bytes[this.#end++] = COMMA;
    return this.#end;
  }
}

function copy(few, bytes, end) {
  for (let i = 0; i < few.length; i++) bytes[end + i] = few[i];
  return end + few.length;
}
