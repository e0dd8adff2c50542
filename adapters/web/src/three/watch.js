// Notices a change among values that it is shown in the same order each time.

export class Watch {
  hasChanged = true; // until its user resets this
  changes = 0;
  #values = [];
  #next = 0;

  begin() {
    this.#next = 0;
    return this;
  }

  see(value) {
    if (this.#values[this.#next] !== value) (this.#values[this.#next] = value), (this.hasChanged = true), this.changes++;
    this.#next++;
    return this;
  }
}
