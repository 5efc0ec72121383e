// One Pi session as the host knows it. Pi's contexts throw once their session is replaced, so a closed link leaves
// the bridge's table at once, and whatever the host still sends for it is refused there.
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Backlog } from "./backlog.js";
import { Environment } from "./environment.js";
import { Escape } from "./escape.js";
import { Footer } from "./footer.js";
import { Hooks } from "./hooks.js";
import { Keys } from "./keys.js";
import { Mailbox } from "./mailbox.js";
import { Typing } from "./typing.js";
import { keepLinesWhole } from "./whole-lines.js";

/** @import { ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { Call, Json, Member } from "./types.js" */

/** Pi keeps a path as it was given, and the host runs in another directory. */
const absolute = (/** @type {string | undefined} */ path) => path && resolve(path);

export class Link {
  /** @type {Map<string, Member>} */
  members = new Map();
  hooks = new Hooks(this);
  backlog = new Backlog((events) => this.notify("events", { events }));
  mailbox = new Mailbox(this);
  environment = new Environment(this);
  /**
   * Set during /reload, while Pi's context is stale. What the host and the children ask meanwhile waits for it.
   * @type {PromiseWithResolvers<void> | undefined}
   */
  pause;
  /** @type {Footer | undefined} */
  footer;
  /** @type {Typing | undefined} */
  typing;
  /** @type {Keys | undefined} */
  keys;
  /**
   * Where a virtual model sent the latest request.
   * @type {{provider: string, id: string, thinkingLevel: Json} | undefined}
   */
  lastRoute;
  /** The next request repeats one whose reply was discarded. */
  retrying = false;
  /** Dialogs and screens on show; Esc belongs to them. */
  modals = 0;
  /** @type {Map<string, (lines: string[]) => void>} */
  screens = new Map();
  escape = new Escape();
  /** @type {Map<number, Call>} */
  calls = new Map();
  /** @type {"joining" | "open" | "paused" | "closed"} */
  #state = "joining";
  #announced = false;
  /** Why the session is ending, while its features have their last word. @type {string | undefined} */
  #leaving;
  /** Of features that are on demand. @type {Map<string, boolean>} */
  #used = new Map();
  #startReason;
  #origin;
  /** Settles once those who intercept the start have had their turn. @type {Promise<unknown> | undefined} */
  started;
  /** @type {{provider: string, id: string} | undefined} */
  #selected;

  /**
   * @param {import("./bridge.js").Bridge} bridge
   * @param {string} id
   * @param {ExtensionContext} ctx
   * @param {string} startReason
   * @param {{parent: Link, name: string}} [origin] Of a shared child.
   */
  constructor(bridge, id, ctx, startReason, origin) {
    this.bridge = bridge;
    this.id = id;
    this.ctx = ctx;
    this.sessionManager = ctx.sessionManager;
    keepLinesWhole(ctx.sessionManager);
    this.mode = ctx.mode;
    this.parent = origin?.parent;
    /** @type {boolean} In this process, or as a process that another Pi's host started. */
    this.isChild = Boolean(this.parent ?? process.env.PIKIT_ORIGIN);
    this.#startReason = startReason;
    this.#origin = origin;
  }

  get closed() {
    return this.#state === "closed";
  }

  get ready() {
    return this.#state === "open";
  }

  /** @returns {Link} */
  get root() {
    return this.parent?.root ?? this;
  }

  /** @param {() => void} action Needs a live context. */
  whenReady(action) {
    if (this.pause) void this.pause.promise.then(() => this.whenReady(action));
    else if (!this.closed) action();
  }

  /** /reload replaces the extensions and keeps the session, so the link and its children stay. */
  async suspend() {
    if (this.#announced) await this.hooks.emit({ type: "session_shutdown", reason: "reload" }, this.ctx);
    this.backlog.flush();
    this.#state = "paused";
    this.pause = Promise.withResolvers();
    this.typing?.dispose();
    this.keys?.dispose();
    this.escape.dispose();
    this.footer?.dispose();
    this.footer = undefined;
    if (this.#announced) this.bridge.host.notify("reload", { session: this.id });
    this.#announced = false;
  }

  /** @param {ExtensionContext} ctx */
  resume(ctx) {
    if (this.#state !== "paused") return;
    this.#state = "joining";
    this.#startReason = "reload";
    this.ctx = ctx;
    this.members.clear();
    this.hooks = new Hooks(this);
  }

  /** @param {Member} member */
  join(member) {
    const { name } = member.manifest;
    if (this.members.size === 0) member.pi.on("before_agent_start", (event) => this.#instruct(event));
    this.members.set(name, member);
    this.hooks.subscribe(member);
  }

  /**
   * Whether a feature's hooks apply. A child in a process of its own cannot tell, and takes it that they do.
   * @param {Member["manifest"]} manifest
   */
  uses({ name, onDemand, flags }) {
    if (!onDemand || this.isChild) return true;
    if (!this.#used.has(name)) {
      const isRecord = (/** @type {Json} */ { customType }) => customType?.startsWith(`pikit.${name}.`);
      const given = this.#givenFlags();
      this.#used.set(
        name,
        flags.some((flag) => given.has(flag.name)) || this.sessionManager.getEntries().some(isRecord),
      );
    }
    return this.#used.get(name);
  }

  /** Pi drops the word that follows a boolean flag. */
  #givenFlags() {
    return this.bridge.sdk.agent.parseArgs(process.argv.slice(2)).unknownFlags;
  }

  /** @param {string} feature */
  member(feature) {
    const member = this.members.get(feature);
    if (!member) throw new Error(`${feature} is not loaded in this session`);
    return member;
  }

  open() {
    if (this.#state !== "joining") return;
    this.#state = "open";
    if (this.ctx.mode === "tui") {
      this.keys = new Keys(this);
      this.typing = new Typing(this);
      this.escape.watch(this);
      this.footer = new Footer(this);
    }
    this.bridge.host.wake();
    this.announce();
    this.mailbox.open();
    this.pause?.resolve();
    this.pause = undefined;
  }

  announce() {
    if (this.#state !== "open" || this.#announced || !this.bridge.host.running) return;
    this.#announced = true;
    const { ctx, sessionManager } = this;
    const given = this.#givenFlags();
    const flags = [...this.members.values()].flatMap(({ pi, manifest }) =>
      manifest.flags.map(({ name }) => [
        name,
        given.get(name) ?? (this.root.members.get(manifest.name)?.pi ?? pi).getFlag(name),
      ]),
    );
    const approved = process.argv.some((word) => word === "--approve" || word === "-a");
    this.notify("open", {
      parent: this.parent?.id,
      features: this.summaries(),
      info: {
        id: sessionManager.getSessionId(),
        file: absolute(sessionManager.getSessionFile()),
        directory: absolute(/** @type {Json} */ (sessionManager).getCustomSessionDir()),
        name: this.#origin?.name,
        cwd: ctx.cwd,
        mode: ctx.mode,
        hasUi: ctx.hasUI,
        trusted: ctx.isProjectTrusted(),
        approved,
        // Pi also calls a project trusted when it has nothing that Pi would ask about.
        vouched:
          !this.parent &&
          ctx.isProjectTrusted() &&
          (approved || this.bridge.sdk.agent.hasTrustRequiringProjectResources(ctx.cwd)),
        flags: Object.fromEntries(flags),
        // A compiled Pi is one file, and names a script that exists only inside it.
        piCommand: process.argv[1]?.startsWith("/$bunfs/") ? [process.execPath] : process.argv.slice(0, 2),
      },
    });
    this.started = this.hooks.emit({ type: "session_start", reason: this.#startReason }, ctx);
    this.#startReason = "restart";
    this.footer?.show();
  }

  /** The host is gone, and with it all that it knew of this session. */
  orphan() {
    this.#announced = false;
    this.backlog.clear();
    this.mailbox.orphan();
    this.keys?.taken.clear();
    this.footer?.hide();
  }

  /** @param {string} reason */
  async close(reason) {
    this.#leaving = reason;
    if (this.#announced) await this.hooks.emit({ type: "session_shutdown", reason }, this.ctx);
    this.backlog.flush();
    this.#state = "closed";
    this.bridge.links.delete(this.id);
    this.mailbox.close();
    this.environment.restore();
    this.bridge.agents.closeAll(this);
    this.typing?.dispose();
    this.keys?.dispose();
    this.escape.dispose();
    this.footer?.dispose();
    if (this.#announced) this.bridge.host.notify("close", { session: this.id });
  }

  summaries() {
    return [...this.members.values()].map(
      ({ dir, manifest: { name, target, python, fingerprint, offers, onDemand } }) => ({
        dir,
        name,
        target,
        python,
        fingerprint,
        offers,
        onDemand: Boolean(onDemand),
      }),
    );
  }

  /**
   * Run a handler in the host and wait for it.
   * @param {string} method
   * @param {Json} params
   * @param {Call} call
   */
  async call(method, params, call) {
    this.open();
    if (["tool", "command", "shortcut"].includes(method)) this.root.#used.set(params.feature, true);
    this.backlog.flushFor(method === "event" ? [...params.deciders, ...params.observers] : [params.feature]);
    const id = ++this.bridge.nextCall;
    this.calls.set(id, call);
    try {
      return await this.bridge.host.request(method, { ...this.#envelope(), call: id, ...params }, call.signal);
    } finally {
      this.calls.delete(id);
    }
  }

  /**
   * @param {string} method
   * @param {Json} params
   */
  notify(method, params) {
    if (this.closed) return;
    if (!this.pause) this.open();
    this.bridge.host.notify(method, { ...this.#envelope(), ...params });
  }

  /**
   * @param {string} message
   * @param {"info" | "warning" | "error"} level
   */
  tell(message, level) {
    if (this.parent) this.parent.tell(message, level);
    else if (this.pause) this.whenReady(() => this.tell(message, level));
    // The terminal is about to be cleared, or has been given back already.
    else if (this.#leaving && this.ctx.mode === "tui" && this.#leaving !== "quit") this.bridge.tellNext(message);
    else if (this.#leaving && this.ctx.mode === "tui") console.error(message);
    else if (this.closed || !this.ctx.hasUI) console.error(message);
    else {
      this.ctx.ui.notify(message, level);
      if (this.#announced) void this.hooks.emit({ type: "notice", message, level }, this.ctx);
    }
  }

  /** @param {import("@earendil-works/pi-coding-agent").BeforeAgentStartEvent} event */
  #instruct({ systemPromptOptions }) {
    for (const [feature, { manifest }] of this.members) {
      const { instructions } = manifest;
      if (!instructions || (this.isChild && !instructions.children)) continue;
      const file = instructions.more && join(this.bridge.sdk.agent.getAgentDir(), "pikit", instructions.more);
      const more = file && existsSync(file) ? ` ${readFileSync(file, "utf8")}` : "";
      systemPromptOptions.sections[feature] = instructions.text + more;
    }
  }

  #envelope() {
    if (this.ready) this.#selected = this.ctx.model && { provider: this.ctx.model.provider, id: this.ctx.model.id };
    return { session: this.id, selected: this.#selected };
  }
}
