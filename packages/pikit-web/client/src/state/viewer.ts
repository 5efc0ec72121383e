import { signal } from "@preact/signals";
import { deviceKey, get, post, unpaired } from "../api";
import type { Text, Viewer } from "../api-types";

export const viewer = signal<Viewer | undefined>(undefined);

export async function identify() {
  viewer.value = await get<Viewer>("/viewer");
  unpaired.value = false;
}

export async function pair(secret: string) {
  deviceKey.value = (await post<Text>("/pair", { secret, name: deviceName() })).text;
  await identify();
}

function deviceName() {
  const first = (...names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = first("Firefox", "Edg", "Chrome", "Safari")?.replace("Edg", "Edge") ?? "A browser";
  const app = matchMedia("(display-mode: standalone)").matches ? "Home screen" : browser;
  return `${app} on ${first("iPhone", "iPad", "Android", "Mac", "Windows", "Linux") ?? "a device"}`;
}
