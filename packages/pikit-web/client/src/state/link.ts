// The one WebSocket. On every connection the page says what it has, and so it needs no log of what it missed.
import { batch, computed, signal } from "@preact/signals";
import { apiUrl, unpaired } from "../api";
import type { Frame, Overview, Watch } from "../api-types";
import { shown } from "./conversation";
import { identify } from "./viewer";

const SILENCE_MS = 40_000;
const REPLY_MS = 5000;
const MAX_RETRY_MS = 3000;

export const link = signal<"connecting" | "up" | "down">("connecting");
export const overview = signal<Overview>({ open: {}, inBrowser: [], inbox: [], revision: 0 });
export const inbox = computed(() => overview.value.inbox);
/** Counts up whenever the list of sessions may have changed. */
export const listVersion = signal(0);

let socket: WebSocket | undefined;
let failures = 0;
let timer: number | undefined;

export function startLink() {
  unpaired.subscribe((refused) => (refused ? drop() : connect()));
  shown.subscribe(() => watch(true));
  document.addEventListener("visibilitychange", wake);
  addEventListener("online", wake);
}

function after(milliseconds: number, action: () => void) {
  clearTimeout(timer);
  timer = setTimeout(action, milliseconds);
}

function drop() {
  clearTimeout(timer);
  if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
  socket?.close();
  socket = undefined;
}

function connect() {
  drop();
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${apiUrl("/live")}`);
  socket.onopen = () => watch(true);
  socket.onmessage = ({ data }) => batch(() => receive(JSON.parse(data)));
  socket.onclose = retry;
  after(2 * REPLY_MS, retry);
}

function retry() {
  drop();
  link.value = "down";
  // A refused WebSocket does not say why.
  identify().catch(() => {});
  after(Math.min(100 * 2 ** failures++, MAX_RETRY_MS), connect);
}

function receive({ overview: fresh, conversation }: Frame) {
  after(SILENCE_MS, retry);
  if (fresh && (fresh.revision !== overview.value.revision || link.value === "down")) listVersion.value++;
  if (fresh) overview.value = fresh;
  if (conversation && conversation.id === shown.value?.id) shown.value.apply(conversation);
  link.value = "up";
  failures = 0;
}

function watch(anew: boolean) {
  if (socket?.readyState !== WebSocket.OPEN) return;
  const current = shown.peek();
  const last = current?.items.peek().at(-1);
  const message: Watch = {
    session: current?.id ?? null,
    last: last?.id ?? null,
    count: last ? last.n + 1 : 0,
    anew,
    visible: !document.hidden,
  };
  socket.send(JSON.stringify(message));
}

/** After sleep, a socket can look open and be dead. */
function wake() {
  if (unpaired.value) return;
  watch(false);
  if (document.hidden) return;
  listVersion.value++;
  if (link.value === "down") connect();
  else after(REPLY_MS, retry);
}
