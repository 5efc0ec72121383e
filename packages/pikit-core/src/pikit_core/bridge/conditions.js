// A hook's `when`, so that Python is not waited for, or loaded, in vain.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { holdsSomething, settingsOnDisk } from "./settings.js";

/** @import { Json, When } from "./types.js" */

export class Conditions {
  #link;
  /** @type {Set<string> | undefined} */
  #recordTypes;

  /** @param {import("./link.js").Link} link */
  constructor(link) {
    this.#link = link;
  }

  get recordTypes() {
    this.#recordTypes ??= new Set(
      this.#link.sessionManager.getEntries().flatMap((entry) => (entry.type === "custom" ? [entry.customType] : [])),
    );
    return this.#recordTypes;
  }

  /**
   * The parts that do not change from event to event. Without them, Pi is not even asked for the event.
   * @param {When} when
   */
  mayHold({ terminal, record }) {
    return (!terminal || this.#link.mode === "tui") && (!record || this.#has(record));
  }

  /**
   * @param {string} record
   * @returns {boolean}
   */
  #has(record) {
    const above = this.#link.parent?.hooks.conditions;
    return this.recordTypes.has(record) || (above ? above.#has(record) : false);
  }

  /**
   * @param {When} when
   * @param {Json} event
   */
  hold({ setting, files, text }, event) {
    return (
      (!text || new RegExp(text, "i").test(textOf(event))) &&
      (!files || files.some((path) => exists(this.#link.bridge, path, this.#link.sessionManager.getCwd()))) &&
      (!setting || this.#isSet(setting))
    );
  }

  /** @param {string[]} path */
  #isSet(path) {
    const { root, bridge } = this.#link;
    // A child in a process of its own obeys the settings of a project that only its host knows.
    return (
      root.isChild ||
      settingsOnDisk(bridge, root.sessionManager.getCwd()).some((each) => !each || holdsSomething(each, path))
    );
  }
}

/**
 * @param {import("./bridge.js").Bridge} bridge
 * @param {string} path
 * @param {string} directory
 * @returns {boolean}
 */
export function exists(bridge, path, directory) {
  const [, variable, rest] = /^\$(\w+)(.*)/.exec(path) ?? [];
  if (!variable) {
    const parent = dirname(directory);
    return existsSync(join(directory, path)) || (parent !== directory && exists(bridge, path, parent));
  }
  const start = variable === "PI_CODING_AGENT_DIR" ? bridge.sdk.agent.getAgentDir() : process.env[variable];
  return Boolean(start && (!rest || existsSync(start.replace(/^~(?=\/|$)/, homedir()) + rest)));
}

/**
 * @param {Json} event
 * @returns {string}
 */
function textOf(event) {
  const said = event.text ?? event.prompt ?? event.message?.content ?? "";
  return typeof said === "string" ? said : said.map((/** @type {Json} */ block) => block.text ?? "").join("\n");
}
