// One per Pi process. It outlives the extension loads that /new, /resume, /fork and /reload replace.
import { statSync } from "node:fs";
import { SharedAgents } from "./agents.js";
import { Host } from "./host.js";
import { Link } from "./link.js";
import { offerToolSearch, register, syncVirtualModels } from "./register.js";
import { services } from "./services.js";

/** @import { ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { Json, Member, Sdk } from "./types.js" */

const CLAIM_CHANNEL = "pikit:claim";

export class Bridge {
  /**
   * Open sessions, each parent before its children.
   * @type {Map<string, Link>}
   */
  links = new Map();
  agents = new SharedAgents();
  nextCall = 0;
  /** @type {Set<string>} */
  #reported = new Set();
  /**
   * What went wrong before there was a session to say it in.
   * @type {string[]}
   */
  #unsaid = [];

  /**
   * @param {Sdk} sdk
   * @param {string} python
   */
  constructor(sdk, python) {
    this.sdk = sdk;
    this.host = new Host(python, sdk.agent.getAgentDir(), {
      handle: (method, params, signal) => this.#serve(method, params, signal),
      onStart: () => {
        for (const link of this.links.values()) link.announce();
      },
      onStop: () => {
        this.agents.closeAll();
        for (const link of this.links.values()) link.orphan();
      },
      report: (message) => this.report(message),
    });
  }

  /**
   * Register one feature from its manifest, without waiting for Python.
   * @param {Member} member
   */
  activate(member) {
    if (!claim(member)) return;
    const { pi } = member;
    register(this, member);
    pi.on("session_start", (event, ctx) => {
      syncVirtualModels(this, member, [pi.getSettings()]);
      const link = this.find(ctx) ?? this.add(new Link(this, crypto.randomUUID(), ctx, event.reason));
      link.resume(ctx);
      link.join(member);
      offerToolSearch(member);
    });
    // The host checks the manifests at its leisure, but a prompt should not go out with last week's tools.
    const stale = hasChanged(member.manifest.origin);
    /** @type {Promise<unknown> | undefined} */
    let refreshed;
    if (stale) pi.on("input", async () => void (await refreshed));
    // The first event after every feature has seen session_start.
    pi.on("resources_discover", async (_event, ctx) => {
      const link = this.find(ctx);
      link?.open();
      if (stale) refreshed = link?.call("refresh", { features: link.summaries() }, { ctx }).catch(() => {});
      await link?.started;
    });
    pi.on("session_shutdown", async (event, ctx) => {
      const link = this.find(ctx);
      if (event.reason !== "reload") await link?.close(event.reason);
      else if (link && !link.pause) await this.#reload(link);
    });
  }

  /** @param {Link} link */
  add(link) {
    this.links.set(link.id, link);
    for (const message of this.#unsaid.splice(0)) this.report(message);
    return link;
  }

  /** @param {ExtensionContext} ctx */
  linkOf(ctx) {
    const link = this.find(ctx);
    if (!link) throw new Error("pikit has no open session for this call");
    return link;
  }

  /**
   * Tell the user, once per process.
   * @param {string} message
   */
  report(message) {
    const [root] = this.links.values();
    if (!root) this.#unsaid.push(message);
    else if (!this.#reported.has(message)) {
      this.#reported.add(message);
      root.tell(message, "warning");
    }
  }

  /** @param {string} message For the session that takes the place of one that is ending. */
  tellNext(message) {
    this.#unsaid.push(message);
  }

  /** @param {ExtensionContext} ctx */
  find(ctx) {
    return [...this.links.values()].find((link) => link.sessionManager === ctx.sessionManager);
  }

  /**
   * Before Pi reads the manifests again: replace a host that runs old code, and bring them up to date.
   * @param {Link} link
   */
  async #reload(link) {
    await link.suspend();
    this.#reported.clear();
    if (await this.host.request("outdated", {}).catch(() => true)) this.host.retire();
    await this.host.request("refresh", { features: link.summaries() }).catch(() => {});
  }

  /**
   * @param {string} method
   * @param {Json} params
   * @param {AbortSignal} signal
   */
  async #serve(method, params, signal) {
    if (method === "ready") return;
    const pause = this.links.get(params.session)?.root.pause;
    if (pause) await pause.promise;
    const service = services[method];
    const link = this.links.get(params.session);
    if (!service) throw new Error("the bridge has no such method");
    if (!link) throw new Error("the session has ended");
    return service(link, params, signal);
  }
}

/** @param {Member["manifest"]["origin"]} origin */
function hasChanged({ path, mtimeMs }) {
  return Math.abs((statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) - mtimeMs) > 1;
}

/**
 * A feature may be registered for the user, for the project and on the command line; the first one loaded counts.
 * The event bus belongs to one load of the extensions, and delivers synchronously.
 * @param {Member} member
 */
function claim({ pi, manifest }) {
  const claimed = { name: manifest.name, taken: false };
  pi.events.emit(CLAIM_CHANNEL, claimed);
  if (claimed.taken) return false;
  pi.events.on(CLAIM_CHANNEL, (/** @type {Json} */ other) => {
    if (other.name === manifest.name) other.taken = true;
  });
  return true;
}
