// What the host can ask of Pi.
import { holdFiles } from "./files.js";
import { addToRequests, availableModels, completeOnce, recordSpend, selectModel, totalUsage } from "./models.js";
import { OUTPUT_ENTRY, reregister } from "./register.js";
import { showScreen } from "./screen.js";
import { copyConversation, duplicateSession, switchSession } from "./sessions.js";

/** @import { Link } from "./link.js" */
/** @import { Json } from "./types.js" */
/** @typedef {(link: Link, params: Json, signal: AbortSignal) => Json} Service */

/** @type {Record<string, Service>} */
export const services = {
  async invoke(link, params, signal) {
    const value = await invoke(link, params, signal);
    return params.keys ? value.map((/** @type {Json} */ item) => only(item, params.keys)) : value;
  },
  models: availableModels,
  selectModel,
  addToRequests,
  totalUsage,
  completion: completeOnce,
  dialog: modal(dialog),
  screen: modal((link, params, signal) => {
    const show = () => showScreen(link, params, signal);
    return params.asks && link.typing ? link.typing.atAPause(show, params.asks === "checkbox") : show();
  }),
  takeKeys: (link, { feature, keys }) => void link.keys?.taken.set(feature, keys),
  holdFiles,
  frame: (link, { screen, lines }) => link.screens.get(screen)?.(lines),
  footer: (link, { segments }) => link.footer?.update(segments),
  widget: (link, { key, lines }) => link.ctx.ui.setWidget(key, lines ?? undefined),
  progress: (link, { call, partial }) => link.calls.get(call)?.onProgress?.(partial),
  tell: (link, { message, level }) => link.tell(message, level),
  output(link, { feature, text }) {
    if (link.ctx.mode === "tui") link.member(feature).pi.appendEntry(OUTPUT_ENTRY, { text });
    else link.tell(text, "info");
  },
  record: (link, { feature, customType, data }) => link.hooks.record(link.member(feature), customType, data),
  resultInContext: ({ sessionManager }, { toolCallId }) =>
    sessionManager
      .buildSessionProjection()
      .messages.findLast((message) => message.role === "toolResult" && message.toolCallId === toolCallId),
  entries: (link, { customType }) =>
    link.sessionManager
      .getBranch()
      .flatMap((entry) => (entry.type === "custom" && entry.customType === customType ? [entry.data] : [])),
  entriesFrom: (link, { start }) => link.sessionManager.getEntries().slice(start),
  manifest(link, { manifest }) {
    const member = link.member(manifest.name);
    reregister(link.bridge, member, manifest);
    link.join(member);
  },
  deliver: (link, letter, signal) => link.mailbox.deliver(letter, signal),
  expect: (link, { feature, more }) => link.mailbox.expect(feature, more),
  spend: recordSpend,
  copyConversation,
  duplicateSession,
  // Pi may ask whether to trust the other directory.
  switchSession: modal(switchSession),
  environment: (link, { variables }) => link.environment.set(variables),
  startAgent: (link, params, signal) => link.bridge.agents.start(link, params, signal),
  commandAgent: (link, { agent, command }) => link.bridge.agents.command(agent, command),
  closeAgent: (link, { agent }) => link.bridge.agents.close(agent),
};

/**
 * Call a method, or read a property, of `pi`, `ctx` or `sdk` by its dotted path.
 * @type {Service}
 */
function invoke(link, { feature, call, path, args }) {
  /** @type {Json} */
  let owner;
  /** @type {Json} */
  let value = { pi: link.member(feature).pi, ctx: link.calls.get(call)?.ctx ?? link.ctx, sdk: link.bridge.sdk.agent };
  for (const key of path.split(".")) {
    if (!(key in Object(value))) throw new Error(`Pi has no ${path} here`);
    [owner, value] = [value, value[key]];
  }
  if (typeof value !== "function") return value;
  return Reflect.apply(
    value,
    owner,
    args.map((/** @type {Json} */ argument) => argument ?? undefined),
  );
}

/**
 * @param {Json} item
 * @param {string[]} keys
 */
const only = (item, keys) => Object.fromEntries(keys.map((key) => [key, item[key]]));

/** @type {Service} */
function dialog({ ctx: { ui }, typing }, { kind, title, detail, options }, signal) {
  const heading = detail ? `${title}\n${detail}` : title;
  /** @returns {Promise<Json>} */
  const show = () => {
    if (kind === "confirm") return ui.confirm(title, detail, { signal });
    return kind === "select" ? ui.select(heading, options, { signal }) : ui.input(heading, undefined, { signal });
  };
  return typing ? typing.atAPause(show, kind !== "input") : show();
}

/**
 * @param {Service} service
 * @returns {Service}
 */
function modal(service) {
  return async (link, params, signal) => {
    link.modals++;
    try {
      return await service(link, params, signal);
    } finally {
      link.modals--;
    }
  };
}
