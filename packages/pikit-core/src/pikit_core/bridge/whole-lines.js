// On a full disk Pi can write half of an entry. It would join the next one to that half, and on resuming would find
// neither, and so nothing that came before them either.
import { rmSync, statSync, truncateSync } from "node:fs";

/** @import { Json } from "./types.js" */

const OUT_OF_ROOM = new Set(["ENOSPC", "EDQUOT", "EFBIG"]);

/** @param {Json} sessionManager */
export function keepLinesWhole(sessionManager) {
  const persist = sessionManager._persist;
  if (!persist || Object.hasOwn(sessionManager, "_persist")) return;
  sessionManager._persist = (/** @type {Json} */ entry) => {
    const file = sessionManager.getSessionFile();
    const before = file && statSync(file, { throwIfNoEntry: false });
    try {
      persist.call(sessionManager, entry);
    } catch (error) {
      if (OUT_OF_ROOM.has(/** @type {Json} */ (error).code)) {
        // Pi's first write fails for good if the file exists.
        if (before) truncateSync(file, before.size);
        else rmSync(file, { force: true });
      }
      throw error;
    }
  };
}
