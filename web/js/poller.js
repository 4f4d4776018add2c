// Keeps fresh the answers that the page asked for when it was last drawn, and no others.

const PATIENCE_MS = 60000;
// A daemon that `run` or a rank replaces is back well within this.
const LASTING_MS = 20000;
const RETRY_MS = 1000;
const TICK_MS = 100;

/**
 * @typedef {'needed' | 'ended'} SignIn
 * @typedef {object} Failure
 * @property {number} status 0: no answer at all
 * @property {string} message
 * @property {SignIn} [signIn] if signing in would help
 * @property {number} [since] when the first of the failed requests was made
 * @property {boolean} [lasting] too long ago to expect that it passes
 * @typedef {object} Answer
 * @property {any} [value] the last good one, kept while the daemon is away
 * @property {Failure} [failure]
 * @typedef {object} Demand
 * @property {number} every milliseconds between requests
 * @property {number} [rest] wait at least this many times as long as the last request took
 * @property {number} [patience] milliseconds after which a request has failed
 * @property {string} [stamp] ask again at once when this changes
 * @typedef {Answer & {demand: Demand, due: number, busy: boolean, wanted: boolean}} Entry
 */

export class Poller {
  /** @param {() => void} onAnswer */
  constructor(onAnswer) {
    this.onAnswer = onAnswer;
    /** @type {Map<string, Entry>} */
    this.entries = new Map();
    /** How far the daemon's clock is ahead of the browser's, in seconds. */
    this.skew = 0;
    setInterval(() => this.askDue(), TICK_MS);
  }

  /** @param {string} route below /api/v1/ @param {Demand} demand @returns {Answer} */
  want(route, demand) {
    const entry = this.entries.get(route) ?? { demand, due: 0, busy: false, wanted: true };
    if (entry.demand.stamp !== demand.stamp) entry.due = 0;
    this.entries.set(route, Object.assign(entry, { demand, wanted: true }));
    return entry;
  }

  /** Ends a drawing: forgets what it did not want, and asks for what is new. */
  settle() {
    for (const [route, entry] of this.entries) {
      if (!entry.wanted) this.entries.delete(route);
      entry.wanted = false;
    }
    this.askDue();
  }

  askDue() {
    for (const [route, entry] of this.entries) {
      // A tab in the background loads once, and then costs the node nothing.
      const asleep = document.hidden && entry.due > 0;
      if (!entry.busy && !asleep && entry.due <= performance.now()) this.ask(route, entry);
    }
  }

  /** @param {string} route @param {Entry} entry */
  async ask(route, entry) {
    const began = performance.now();
    const { every, rest = 2, patience = PATIENCE_MS, stamp } = entry.demand;
    entry.busy = true;
    const since = entry.failure?.since ?? began;
    Object.assign(entry, { failure: undefined }, await this.request(route, patience));
    if (entry.failure) Object.assign(entry.failure, { since, lasting: began - since > LASTING_MS });
    entry.busy = false;
    const took = performance.now() - began;
    entry.due = began + Math.max(entry.failure ? RETRY_MS : every, took * rest);
    if (entry.demand.stamp !== stamp) entry.due = 0;
    this.onAnswer();
  }

  /** @param {string} route @param {number} patience @returns {Promise<Answer>} */
  async request(route, patience) {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), patience);
    try {
      const reply = await fetch(`api/v1/${route}`, { cache: 'no-store', signal: abort.signal });
      // A proxy whose daemon is gone answers with a page of its own, which fails here too.
      const body = await reply.json();
      const skew = (Date.parse(reply.headers.get('date') ?? '') - Date.now()) / 1000;
      this.skew = Math.abs(skew) > 3 ? skew : 0;
      if (reply.ok) return { value: body };
      const status = body.error ? reply.status : 0;
      return { failure: { status, message: String(body.error), signIn: body.sign_in } };
    } catch {
      return { failure: { status: 0, message: 'no answer' } };
    } finally {
      clearTimeout(timer);
    }
  }
}
