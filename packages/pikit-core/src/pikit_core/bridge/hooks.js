// Pi's events, forwarded with one message each however many features listen, and only the fields they declared.
import { Conditions } from "./conditions.js";
import { Aborted, describe, HostDown } from "./errors.js";
import { diagnose } from "./models.js";
import { retry } from "./retry.js";

/** @import { ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { HookSpec, Json, Member } from "./types.js" */

/** Events that the bridge raises itself. */
const SYNTHETIC = new Set(["session_start", "session_shutdown", "footer_facts", "notice"]);

/** @param {Json} event */
const subjectOf = (event) => event.toolName ?? event.message?.role ?? event.reason;

/** @param {Json} event */
const isReply = (event) => event.type === "message_end" && event.message.role === "assistant";

/** @param {{member: Member}[]} hooks */
const namesOf = (hooks) => [...new Set(hooks.map((hook) => hook.member.manifest.name))];

export class Hooks {
  #link;
  conditions;
  /** @type {Set<string>} */
  #subscribed = new Set();
  /**
   * By event, the hooks for this kind of agent.
   * @type {Map<string, (HookSpec & {member: Member})[]>}
   */
  #candidates = new Map();

  /** @param {import("./link.js").Link} link */
  constructor(link) {
    this.#link = link;
    this.conditions = new Conditions(link);
  }

  /** @param {HookSpec} hook */
  #fitsAgent({ children }) {
    return this.#link.isChild ? children !== false : children !== "only";
  }

  /**
   * The first record of a type brings in the hooks that wait for it.
   * @param {Member} member
   * @param {string} customType
   * @param {Json} data
   */
  record(member, customType, data) {
    member.pi.appendEntry(customType, data);
    this.conditions.recordTypes.add(customType);
    this.subscribe(member);
  }

  /** @param {Member} member */
  subscribe({ pi, manifest }) {
    this.#candidates.clear();
    for (const hook of manifest.hooks) {
      const { event } = hook;
      if (SYNTHETIC.has(event) || this.#subscribed.has(event)) continue;
      if (!this.#fitsAgent(hook) || !this.conditions.mayHold(hook.when)) continue;
      this.#subscribed.add(event);
      /** @type {Json} */ (pi).on(event, this.emit.bind(this));
    }
  }

  /**
   * @param {Json} event
   * @returns {(HookSpec & {member: Member})[]}
   */
  listeners(event) {
    const subject = subjectOf(event);
    return this.#candidatesFor(event.type).filter(
      ({ member, only, when }) =>
        (only?.includes(subject) ?? true) &&
        this.conditions.mayHold(when) &&
        this.#link.root.uses(member.manifest) &&
        this.conditions.hold(when, event),
    );
  }

  /** @param {string} type */
  #candidatesFor(type) {
    const hooks =
      this.#candidates.get(type) ??
      [...this.#link.members.values()].flatMap((member) =>
        member.manifest.hooks
          .filter((hook) => hook.event === type && this.#fitsAgent(hook))
          .map((hook) => ({ ...hook, member })),
      );
    this.#candidates.set(type, hooks);
    return hooks;
  }

  /**
   * @param {Json} event
   * @param {ExtensionContext} ctx
   */
  async emit(event, ctx) {
    const link = this.#link;
    const hooks = this.listeners(event);
    const [first] = hooks;
    if (!first) return;
    const vital = hooks.filter((hook) => hook.phase === "guard" || hook.phase === "redact");
    try {
      const params = {
        type: event.type,
        subject: subjectOf(event),
        observers: namesOf(hooks.filter((hook) => hook.phase === "observe")),
        deciders: namesOf(hooks.filter((hook) => hook.phase !== "observe")),
        // Named so that the host refuses for a guard that no longer loads.
        vital: namesOf(vital),
        event: pick(isReply(event) ? { ...event, ...diagnose(link, event.message) } : event, hooks),
      };
      if (params.deciders.length === 0) return link.backlog.add(params);
      // What follows an abort, such as the stopped tool's result, still passes through its hooks.
      const signal = ctx.signal?.aborted && event.type !== "tool_call" ? undefined : ctx.signal;
      const reply = await link.call("event", params, { ctx, signal });
      if (reply.stop) return ctx.abort();
      if (reply.terminate) endRun(first.member.pi);
      if (reply.retry) return retry(link, first.member.pi, event.message, ctx);
      return apply(event, reply);
    } catch (error) {
      if (vital.length > 0) return refuse(event, describe(error));
      if (!(error instanceof HostDown || error instanceof Aborted || link.closed)) {
        link.bridge.report(`pikit skipped ${event.type}: ${describe(error)}`);
      }
    }
  }
}

/**
 * Pi ends a run by itself only if every call of a batch asked it to.
 * @param {Member["pi"]} pi
 */
function endRun(pi) {
  const subscriptions = [
    pi.on("turn_start", (_event, ctx) => ctx.abort()),
    pi.on("agent_settled", () => {
      for (const unsubscribe of subscriptions) unsubscribe();
    }),
  ];
}

/**
 * @param {Json} event
 * @param {HookSpec[]} hooks
 */
function pick(event, hooks) {
  /** @type {Json} */
  const picked = {};
  // Longest first: a whole object then replaces the parts picked from it, and Pi's own objects are never written to.
  for (const path of hooks.flatMap((hook) => hook.fields).sort((a, b) => b.length - a.length)) {
    let [source, target] = [event, picked];
    for (const [depth, key] of path.entries()) {
      source = source?.[key];
      target[key] = depth === path.length - 1 ? source : (target[key] ?? {});
      target = target[key];
    }
  }
  return picked;
}

/**
 * Turn the host's reply into what Pi expects back; some events are changed in place instead.
 * @param {Json} event
 * @param {Json} reply
 */
function apply(event, { input, sections, entries, ...result }) {
  if (input) {
    for (const key of Object.keys(event.input)) delete event.input[key];
    Object.defineProperties(event.input, Object.getOwnPropertyDescriptors(input));
  }
  if (sections) Object.assign(event.systemPromptOptions.sections, sections);
  if (entries) result.entries = [...event.entries, ...entries];
  return Object.keys(result).length > 0 ? result : undefined;
}

/**
 * @param {Json} event
 * @param {string} cause
 */
function refuse(event, cause) {
  if (event.type === "tool_call") return { block: true, reason: `Not run, because it could not be checked: ${cause}` };
  const text = `The tool ran, but its result was withheld because it could not be checked: ${cause}`;
  return { content: [{ type: "text", text }], details: {}, isError: true };
}
