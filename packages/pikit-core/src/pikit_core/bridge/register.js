// Turns a manifest into registrations with Pi.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { exists } from "./conditions.js";
import { Aborted, describe } from "./errors.js";
import { route } from "./routing.js";
import { holdsSomething, settingsOnDisk } from "./settings.js";

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { Bridge } from "./bridge.js" */
/** @import { Json, Member, ToolSpec } from "./types.js" */

export const OUTPUT_ENTRY = "pikit.output";

/**
 * @param {Bridge} bridge
 * @param {Member} member
 */
export function register(bridge, member) {
  const { pi, manifest } = member;
  const feature = manifest.name;
  for (const tool of manifest.tools) registerTool(bridge, pi, feature, tool);
  for (const { name, description, completes } of manifest.commands) {
    pi.registerCommand(name, {
      description,
      handler: (args, ctx) => perform(bridge, "command", { feature, name, args }, ctx),
      ...(completes && { getArgumentCompletions: (prefix) => complete(bridge, { feature, name, prefix }) }),
    });
  }
  for (const { key, description } of manifest.shortcuts) {
    pi.registerShortcut(/** @type {Json} */ (key), {
      description,
      handler: (ctx) => perform(bridge, "shortcut", { feature, key }, ctx),
    });
  }
  for (const { name, options } of manifest.flags) pi.registerFlag(name, options);
  pi.registerEntryRenderer(
    OUTPUT_ENTRY,
    (entry) => new bridge.sdk.tui.Text(/** @type {Json} */ (entry.data).text, 1, 0),
  );
  for (const type of [feature, "pikit"]) {
    pi.registerMessageRenderer(type, (/** @type {Json} */ { details }, { expanded }, theme) =>
      details?.shown && !expanded ? new bridge.sdk.tui.Text(theme.fg("muted", details.shown), 1, 0) : undefined,
    );
  }
  // Where the first request will wait for Python, Python starts while Pi is loading.
  const awaited = manifest.hooks.flatMap(({ event, when }) => (event === "before_agent_start" && when.files) || []);
  if (!bridge.host.running && awaited.some((path) => exists(bridge, path, process.cwd()))) bridge.host.wake();
  if (manifest.virtualModels.length === 0) return;
  // Pi resolves `--model` before it lets extensions see settings or trust. Reading the files is enough to list a
  // model; session_start corrects the list from what Pi really applied.
  const settings = settingsOnDisk(bridge, process.cwd());
  const selected = (/** @type {{provider: string}} */ { provider }) =>
    settings.some((each) => each?.defaultProvider === provider) ||
    process.argv.some((word) => word.startsWith(`${provider}/`));
  if (manifest.virtualModels.some(selected)) bridge.host.wake();
  syncVirtualModels(bridge, member, settings);
}

/**
 * Put a refreshed manifest into effect. Pi cannot take a tool back, so those that are gone are hidden.
 * @param {Bridge} bridge
 * @param {Member} member
 * @param {Member["manifest"]} manifest
 */
export function reregister(bridge, member, manifest) {
  for (const { definition, writes } of member.manifest.tools) {
    if (manifest.tools.some((tool) => tool.definition.name === definition.name)) continue;
    registerTool(bridge, member.pi, manifest.name, { definition: { ...definition, exposure: "hidden" }, writes });
  }
  member.manifest = manifest;
  register(bridge, member);
  syncVirtualModels(bridge, member, [member.pi.getSettings()]);
}

/**
 * @param {Bridge} bridge
 * @param {ExtensionAPI} pi
 * @param {string} feature
 * @param {ToolSpec} tool
 */
export function registerTool(bridge, pi, feature, { definition, writes }) {
  pi.registerTool({
    ...inheritance(bridge, definition.name),
    ...definition,
    execute(_id, /** @type {Json} */ input, signal, onProgress, ctx) {
      const call = { ctx, signal, ...(onProgress && { onProgress }) };
      const run = () => bridge.linkOf(ctx).call("tool", { feature, name: definition.name, input }, call);
      if (!writes || typeof input[writes] !== "string") return run();
      const path = resolve(ctx.cwd, input[writes].replace(/^~(?=\/)/, homedir()));
      return bridge.sdk.agent.withFileMutationQueue(path, run);
    },
  });
}

/**
 * A tool that takes the place of one of Pi's keeps its line in the prompt, its look, and its mending of arguments.
 * @param {Bridge} bridge
 * @param {string} name
 */
function inheritance({ sdk }, name) {
  const create = /** @type {Json} */ (sdk.agent)[`create${name[0]?.toUpperCase()}${name.slice(1)}ToolDefinition`];
  const { promptSnippet, promptGuidelines, renderShell, prepareArguments } = create?.(process.cwd()) ?? {};
  return create ? { promptSnippet, promptGuidelines, renderShell, prepareArguments } : {};
}

/**
 * Deferred tools can be found only through Pi's `tool_search`, which is off by default.
 * @param {Member} member
 */
export function offerToolSearch({ pi, manifest }) {
  if (!manifest.tools.some(({ definition }) => definition.exposure === "deferred")) return;
  const active = pi.getActiveTools();
  if (active.length > 0 && !active.includes("tool_search")) pi.setActiveTools([...active, "tool_search"]);
}

/** @type {WeakMap<Member, Set<string>>} */
const offered = new WeakMap();

/**
 * Offer the virtual models whose condition holds in any of these settings, and withdraw the others.
 * @param {Bridge} bridge
 * @param {Member} member
 * @param {Json[]} settings
 */
export function syncVirtualModels(bridge, member, settings) {
  const current = offered.get(member) ?? new Set();
  offered.set(member, current);
  for (const { provider, id, name, when } of member.manifest.virtualModels) {
    const key = `${provider}/${id}`;
    const wanted = !when || settings.some((values) => holdsSomething(values, when));
    if (wanted && !current.has(key)) {
      current.add(key);
      member.pi.registerVirtualModel({
        provider,
        id,
        name,
        route: (request, ctx) => route(bridge, member.manifest.name, request, ctx),
      });
    } else if (!wanted && current.delete(key)) member.pi.unregisterVirtualModel(provider, id);
  }
}

/**
 * Run a command or shortcut.
 * @param {Bridge} bridge
 * @param {string} method
 * @param {Json} params
 * @param {ExtensionContext} ctx
 */
async function perform(bridge, method, params, ctx) {
  const link = bridge.linkOf(ctx);
  const stop = new AbortController();
  link.escape.running.add(stop);
  try {
    await link.call(method, params, { ctx, signal: stop.signal });
  } catch (error) {
    // The handler may have replaced its own session.
    const [current] = bridge.links.values();
    if (!(error instanceof Aborted)) current?.tell(describe(error), "error");
  } finally {
    link.escape.running.delete(stop);
  }
}

/**
 * @param {Bridge} bridge
 * @param {Json} params
 */
async function complete(bridge, params) {
  const [root] = bridge.links.values();
  /** @type {string[] | undefined} */
  const values = await root
    ?.call("complete", params, { ctx: root.ctx, signal: AbortSignal.timeout(2000) })
    .catch(() => []);
  return values?.length ? values.map((value) => ({ value, label: value })) : null;
}
