// Sends one photo's changes in order, each against the version that was on the screen.

import { get, post } from "./api.js";
import { toast } from "./dom.js";

const NOTHING_TO_DO = 400;

export class Editor {
  photo = null;
  pending = 0;
  failed = false;
  #queue = Promise.resolve();
  #epoch = 0;

  /** `draw` shows `photo`, and `onPending` whether all is saved. */
  constructor(draw, onPending) {
    Object.assign(this, { draw, onPending });
    addEventListener("beforeunload", (event) => this.pending && event.preventDefault());
  }

  /** Also waits for what is drawn meanwhile. */
  async settled() {
    for (let last; last !== this.#queue; ) await (last = this.#queue);
  }

  /** Resolves to whether the change was made. */
  send(path, change) {
    if (!this.photo) return Promise.resolve(false);
    const epoch = this.#epoch;
    this.pending += 1;
    this.onPending();
    this.#queue = this.#queue.then(async () => {
      const done = epoch === this.#epoch && (await this.#post(path, change));
      this.pending -= 1;
      this.onPending();
      return done;
    });
    return this.#queue;
  }

  /** Catches up with what another tab did. In its turn, or it would take our own change for theirs. */
  reload() {
    return (this.#queue = this.#queue.then(() => this.#reload()));
  }

  async #reload() {
    const { photo } = this;
    const latest = photo && (await get("photo", { name: photo.name }).catch(() => null));
    if (!latest || this.photo !== photo || latest.version === photo.version) return;
    this.#epoch += 1; // what waits in the queue was drawn on a mask that is out of date
    this.photo = latest;
    this.draw();
  }

  async #post(path, change) {
    try {
      this.photo = await post(path, { name: this.photo.name, version: this.photo.version, ...change });
      this.failed = false;
      this.draw();
      return true;
    } catch (error) {
      toast(error.message);
      this.failed = error.status !== NOTHING_TO_DO;
      if (this.failed) await this.#reload();
      return false;
    }
  }
}
