// The least that a guard in another process can cost: each tool call waits for `cat` to echo a line.
import { spawn } from "node:child_process";
import { once } from "node:events";

export default function (pi) {
  const cat = spawn("cat");
  pi.on("tool_call", async () => {
    cat.stdin.write("\n");
    await once(cat.stdout, "data");
  });
  pi.on("session_shutdown", () => void cat.kill());
}
