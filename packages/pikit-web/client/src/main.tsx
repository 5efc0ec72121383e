import "./styles/base.css";
import "./styles/parts.css";
import "./styles/frame.css";
import "./styles/conversation.css";
import "./styles/composer.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { describe } from "./api";
import { App, pairingProblem } from "./app";
import { shown } from "./state/conversation";
import { theme } from "./state/layout";
import { inbox, overview, startLink } from "./state/link";
import { startWorker } from "./state/notifications";
import { go, replaceRoute, route, sessionLink } from "./state/route";
import { identify, pair } from "./state/viewer";

async function pairFromLink() {
  const token = route.value.query.get("pair");
  if (!token) return;
  // Or a bookmark would keep it.
  replaceRoute(location.hash.replace(/\?.*/, ""));
  pairingProblem.value = await pair(token).then(() => "", describe);
}

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

effect(() => {
  const waiting = inbox.value.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${shown.value?.about.value?.title ?? "pikit"}`;
});

// The short link of a terminal, `#/open/END`, has only the end of an open session's id.
effect(() => {
  const { page, part } = route.value;
  const session = page === "open" && part && Object.keys(overview.value.open).find((id) => id.endsWith(part));
  if (session && !route.value.query.has("pair")) replaceRoute(sessionLink(session));
});

addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  go("#/search");
});

addEventListener("hashchange", pairFromLink);
await pairFromLink();
identify().catch(() => {});
startLink();
render(<App />, document.body);
startWorker();
