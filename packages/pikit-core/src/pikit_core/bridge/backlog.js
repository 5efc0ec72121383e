// Observers' news of progress, sent in batches: the host wakes less often, and a tool call does not queue behind it.
// Each feature still gets all that concerns it in order.

/** @import { Json } from "./types.js" */

const PROGRESS = /^(message_(start|update)|tool_execution_\w+|turn_end)$/;
const DELAY_MS = 25;

export class Backlog {
  #send;
  /** @type {Json[]} */
  #events = [];
  /** @type {Set<string>} */
  #observers = new Set();
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {(events: Json[]) => void} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {Json} params An event that nobody waits for. */
  add(params) {
    const canWait = PROGRESS.test(params.type);
    // A copy, since Pi's objects change meanwhile: a tool's arguments get their secrets.
    this.#events.push(canWait ? JSON.parse(JSON.stringify(params)) : params);
    for (const name of params.observers) this.#observers.add(name);
    if (canWait) this.#timer ??= setTimeout(() => this.flush(), DELAY_MS).unref();
    else this.flush();
  }

  /** @param {string[]} features Those that are about to hear something newer. */
  flushFor(features) {
    if (features.some((name) => this.#observers.has(name))) this.flush();
  }

  flush() {
    const events = this.clear();
    if (events.length > 0) this.#send(events);
  }

  clear() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#observers.clear();
    return this.#events.splice(0);
  }
}
