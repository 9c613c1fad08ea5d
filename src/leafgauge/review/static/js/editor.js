// Sends one photo's changes in order, each against the version that was on the screen.

import { get, post } from "./api.js";
import { toast } from "./dom.js";

const NOTHING_TO_DO = 400;
const STALE = "This photo was changed elsewhere, perhaps in another tab, so your last change was not made.";

export class Editor {
  photo = null;
  routes = ""; // what comes before the name of each
  pending = 0;
  failed = false;
  /** Goes up whenever the mask turns out to have been changed elsewhere. */
  epoch = 0;
  #queue = Promise.resolve();

  /** `draw` shows `photo`, `onPending` whether all is saved, and `onChange` hears of each change made here. */
  constructor({ draw, onPending, onChange }) {
    Object.assign(this, { draw, onPending, onChange });
    addEventListener("beforeunload", (event) => this.pending && event.preventDefault());
  }

  /** Also waits for what is drawn meanwhile. */
  async settled() {
    for (let last; last !== this.#queue; ) await (last = this.#queue);
  }

  /** Resolves to whether the change was made. `epoch` is that in which the user began it. */
  send(path, change, epoch = this.epoch) {
    if (!this.photo) return Promise.resolve(false);
    this.pending += 1;
    this.onPending();
    this.#queue = this.#queue.then(async () => {
      const done = epoch === this.epoch ? await this.#post(path, change) : this.#fail(STALE);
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
    const latest = photo && (await get(`${this.routes}photo`, { name: photo.name }).catch(() => null));
    if (!latest || this.photo !== photo || latest.version === photo.version) return;
    this.epoch += 1;
    this.photo = latest;
    this.draw();
  }

  async #post(path, change) {
    const { name, version } = this.photo;
    try {
      this.photo = await post(this.routes + path, { name, version, ...change });
    } catch (error) {
      if (error.status === NOTHING_TO_DO) {
        toast(error.message);
        return false;
      }
      await this.#reload();
      return this.#fail(error.message);
    }
    if (this.photo.version !== version) {
      this.failed = false;
      this.onChange(change);
    }
    this.draw();
    return true;
  }

  #fail(message) {
    toast(message);
    this.failed = true;
    return false;
  }
}
