import { apiUrl, sessionPath } from "../api";
import type { Call, Item } from "../api-types";
import { literal, withoutColours } from "../format";
import { Counts, Diff, parsePatch } from "../parts/diff";
import { Fold } from "../parts/fold";
import { Icon, IconButton } from "../parts/icon";
import { copy, Markdown } from "../parts/markdown";
import { Spinner } from "../parts/states";
import { fork } from "../sidebar/session-menu";
import type { Shown } from "../state/conversation";
import { attempt } from "../state/toasts";
import type { Block } from "./blocks";

const LINES_OPEN = 40;

export function Message({
  shown,
  block: { item, note, results },
  found,
}: {
  shown: Shown;
  block: Block;
  found: boolean;
}) {
  if (!item) return <pre class={`${commandOutput(note?.text ?? "")} ${note?.level}`}>{note?.text}</pre>;
  return (
    <article class={`${item.kind}${found ? " found" : ""}`} aria-label={SPEAKERS[item.kind]}>
      <Body shown={shown} item={item} results={results} found={found} />
    </article>
  );
}

const SPEAKERS: Partial<Record<Item["kind"], string>> = { user: "You", assistant: "Pi" };

type Props = { shown: Shown; item: Item };

function Body({ shown, item, results, found }: Props & { results: Item[]; found: boolean }) {
  switch (item.kind) {
    case "user":
      return (
        <>
          {shown.about.value?.kind !== "child" && (
            <IconButton
              name="fork"
              kind="on-hover"
              label="Fork from here"
              onClick={() => attempt(fork(shown.id, item.id))}
            />
          )}
          <div class="bubble">
            <Images shown={shown} item={item} />
            {item.text}
            <Rest shown={shown} item={item} />
          </div>
        </>
      );
    case "assistant":
      return (
        <>
          <Prose thinking={item.thinking} text={item.text} />
          {item.calls.map((call) => (
            <Tool
              key={call.id}
              shown={shown}
              item={item}
              call={call}
              result={results.find(({ callId }) => callId === call.id)}
              found={found}
            />
          ))}
          {item.error && <p class={item.error === "Stopped." ? "hint" : "problem"}>{item.error}</p>}
          {item.calls.length === 0 && item.text && (
            <footer>
              <IconButton name="copy" label="Copy the reply" onClick={() => copy(item.text)} />
              {item.label} <Rest shown={shown} item={item} />
            </footer>
          )}
        </>
      );
    case "output":
      return <Output shown={shown} item={item} />;
    default: {
      const isProse = item.kind === "summary" || item.kind === "note";
      return (
        <Fold
          kind={isProse ? "aside" : "tool"}
          open={found || item.kind === "shell"}
          summary={<span class="line">{item.label || item.text}</span>}
        >
          {() =>
            isProse ? (
              [<Markdown key="text" text={item.text} />, <Rest key="rest" shown={shown} item={item} />]
            ) : (
              <Output shown={shown} item={item} />
            )
          }
        </Fold>
      );
    }
  }
}

export function Prose({ thinking, text, thinkingNow }: { thinking: string; text: string; thinkingNow?: boolean }) {
  return (
    <>
      {thinking && (
        <Fold kind="aside" open={thinkingNow} summary="Thinking">
          {() => <Markdown text={thinking} />}
        </Fold>
      )}
      {text && <Markdown text={text} />}
    </>
  );
}

function Tool({ shown, item, call, result, found }: Props & { call: Call; result?: Item; found: boolean }) {
  // Only a call without a result is redrawn when the status changes.
  const progress = result ? undefined : shown.status.value?.running[call.id];
  const patch = result?.error ? "" : result?.patch || call.patch;
  const lines = parsePatch(patch);
  const count = (kind: string) => lines.filter((line) => line.kind === kind).length;
  const summary = (
    <>
      <strong>{call.name}</strong>
      <code class="line">{call.summary}</code>
      {patch && <Counts added={count("added")} removed={count("removed")} />}
      {progress !== undefined && <Spinner label="Running" />}
      {result && (result.error ? <span class="tag failed">failed</span> : <Icon name="check" />)}
    </>
  );
  return (
    <Fold
      kind="tool"
      summary={summary}
      open={found || Boolean(progress) || (lines.length > 0 && lines.length <= LINES_OPEN)}
    >
      {() => (
        <>
          {patch ? (
            <Diff patch={patch} />
          ) : call.input !== call.summary || call.input.length > 40 ? (
            <pre class="input">{literal(call.input)}</pre>
          ) : null}
          <Rest shown={shown} item={item} />
          {progress && <pre class="output">{withoutColours(progress)}</pre>}
          {result && (patch ? <Rest shown={shown} item={result} /> : <Output shown={shown} item={result} />)}
        </>
      )}
    </Fold>
  );
}

/** What a command shows is wrapped to the screen, unless that would break up a table. */
function commandOutput(text: string) {
  return /\S {3,}\S/.test(text) ? "output" : "output sentences";
}

function Output({ shown, item }: Props) {
  return (
    <>
      <pre class={item.kind === "output" ? commandOutput(item.text) : "output"}>
        {withoutColours(item.text).trimEnd() || "(no output)"}
      </pre>
      {item.kind === "shell" && item.error && <p class="problem">{item.error}</p>}
      <Images shown={shown} item={item} />
      <Rest shown={shown} item={item} />
    </>
  );
}

function Images({ shown, item }: Props) {
  const sources = Array.from({ length: item.images }, (_, n) =>
    apiUrl(sessionPath(shown.id, "items", item.id, "images", n)),
  );
  return sources.length > 0 ? (
    <div class="images">
      {sources.map((source, index) => (
        <a key={source} href={source} target="_blank" rel="noopener">
          <img src={source} alt={`Attachment ${index + 1}`} loading="lazy" />
        </a>
      ))}
    </div>
  ) : null;
}

const Rest = ({ shown, item }: Props) =>
  item.clipped ? (
    <button type="button" class="quiet" onClick={() => attempt(shown.loadWhole(item))}>
      Show all of it
    </button>
  ) : null;
