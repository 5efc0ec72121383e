import { computed, signal } from "@preact/signals";

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

/** `#/PAGE/SESSION/TAB?QUERY` */
export const route = computed(() => {
  const url = new URL(`http://app${hash.value.startsWith("#/") ? hash.value.slice(1) : "/"}`);
  const [page = "", session = "", tab = ""] = url.pathname.slice(1).split("/").map(decode);
  return { page, session: page === "s" ? session : "", part: session, tab, query: url.searchParams };
});

export const sessionLink = (id: string, tab = "") => `#/s/${encodeURIComponent(id)}${tab && `/${tab}`}`;

export function go(target: string) {
  location.hash = target;
}

/** With no entry in the browser's history. */
export function replaceRoute(target: string) {
  history.replaceState(null, "", target);
  hash.value = location.hash;
}

function decode(part: string) {
  return new URLSearchParams(`part=${part}`).get("part") ?? "";
}
