// Holds up the start of a browser's Pi, before any host has attached, for as long as there is a file `hold`.
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";

export default async () => {
  if (process.env.IN_TERMINAL) return;
  writeFileSync("starting", "");
  while (existsSync("hold")) await delay(20);
};
