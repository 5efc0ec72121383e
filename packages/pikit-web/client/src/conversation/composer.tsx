import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { describe, post, sessionPath } from "../api";
import { openDialog } from "../parts/dialog";
import { IconButton } from "../parts/icon";
import { Problem } from "../parts/states";
import type { Shown } from "../state/conversation";
import { unsent } from "../state/drafts";
import { hasKeyboard } from "../state/layout";
import { attempt } from "../state/toasts";
import { runOwnCommand, useCompletions } from "./commands";
import { MAX_IMAGES, readImage } from "./images";
import { ModelPicker } from "./model-picker";

export function Composer({ shown }: { shown: Shown }) {
  const draft = unsent(shown.id);
  const [text, images, sending] = [draft.text.value, draft.images.value, draft.sending.value];
  const status = shown.status.value;
  const busy = Boolean(status && status.activity !== "idle");
  const ready = !sending && (text.trim() !== "" || images.length > 0);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [error, setError] = useState("");
  const [cursor, setCursor] = useState(0);
  const completions = useCompletions(shown.id, text);
  const chosen = cursor < 0 ? undefined : completions[cursor % completions.length];

  useEffect(() => void (hasKeyboard && field.current?.focus()), []);
  useLayoutEffect(() => {
    const own = field.current;
    if (!own) return;
    own.style.height = "";
    if (text) own.style.height = `${own.scrollHeight}px`;
  }, [text]);

  function edit(value: string) {
    draft.edit(value);
    setCursor(0);
    field.current?.focus();
  }

  async function send(steer: boolean) {
    if (!ready || draft.sending.value) return;
    setError("");
    draft.sending.value = true;
    try {
      if (await runOwnCommand(shown, text.trim())) draft.edit("");
      else await draft.send(steer);
    } catch (failure) {
      setError(describe(failure));
    }
    draft.sending.value = false;
  }

  async function stop() {
    draft.takeBack(await post<string[]>(sessionPath(shown.id, "abort")));
  }

  async function attach(files: File[]) {
    if (images.length + files.length > MAX_IMAGES) throw new Error(`A prompt can have ${MAX_IMAGES} images.`);
    const added = await Promise.all(files.map(readImage));
    draft.edit(draft.text.value, [...draft.images.value, ...added]);
  }

  function takeFiles(event: Event, files?: FileList | null) {
    if (!files?.length) return;
    event.preventDefault();
    void attempt(attach([...files]));
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key } = event;
    const submits = key === "Enter" && !event.shiftKey && (hasKeyboard || event.ctrlKey || event.metaKey);
    if (event.isComposing) return;
    if (chosen && key === "Escape") setCursor(-1);
    else if (chosen && key === "ArrowDown") setCursor(cursor + 1);
    else if (chosen && key === "ArrowUp") setCursor(cursor + completions.length - 1);
    else if (chosen && ((key === "Tab" && !event.shiftKey) || (submits && text !== `/${chosen.name}`)))
      edit(`/${chosen.name} `);
    else if (submits) void send(!event.altKey);
    else return;
    event.preventDefault();
  }

  return (
    <div class="composer column">
      <Problem text={error} />
      <div class="box">
        {chosen && (
          <div id="completions" class="completions" role="listbox" aria-label="Commands">
            {completions.map((each) => (
              <button
                key={each.name}
                id={`command-${each.name}`}
                ref={(element) => void (each === chosen && element?.scrollIntoView({ block: "nearest" }))}
                type="button"
                role="option"
                tabIndex={-1}
                aria-selected={each === chosen}
                onClick={() => edit(`/${each.name} `)}
              >
                <code>/{each.name}</code> <span class="line">{each.description}</span>
              </button>
            ))}
          </div>
        )}
        {images.length > 0 && (
          <div class="images">
            {images.map((image, index) => (
              <span key={index}>
                <img src={`data:${image.mimeType};base64,${image.data}`} alt={`Attachment ${index + 1}`} />
                <IconButton
                  name="close"
                  label="Remove the attachment"
                  onClick={() => draft.edit(text, images.toSpliced(index, 1))}
                />
              </span>
            ))}
          </div>
        )}
        <textarea
          ref={field}
          rows={1}
          aria-label="Message"
          aria-controls={chosen && "completions"}
          aria-activedescendant={chosen && `command-${chosen.name}`}
          placeholder={busy ? "Steer it, or queue a follow-up" : "Message Pi, or type / for commands"}
          value={text}
          readOnly={sending}
          onInput={(event) => edit(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => takeFiles(event, event.clipboardData?.files)}
          onDrop={(event) => takeFiles(event, event.dataTransfer?.files)}
        />
        <div class="controls">
          <input
            ref={picker}
            type="file"
            accept="image/*"
            multiple
            hidden
            onChange={(event) => {
              takeFiles(event, event.currentTarget.files);
              event.currentTarget.value = "";
            }}
          />
          <IconButton name="image" label="Attach images" disabled={sending} onClick={() => picker.current?.click()} />
          <button
            type="button"
            class="quiet model"
            title="Model and effort"
            onClick={() => openDialog(<ModelPicker shown={shown} />)}
          >
            <span class="line">{modelLabel(shown)}</span>
          </button>
          {busy && ready && (
            <>
              <button type="button" title="When it has finished (Alt+Enter)" onClick={() => send(false)}>
                Queue
              </button>
              <button type="button" class="primary" title="After its present step (Enter)" onClick={() => send(true)}>
                Steer
              </button>
            </>
          )}
          {busy ? (
            <IconButton name="stop" kind="outlined" label="Stop" onClick={() => attempt(stop())} />
          ) : (
            <IconButton
              name="up"
              kind="primary"
              label="Send"
              aria-busy={sending}
              disabled={!ready}
              onClick={() => send(false)}
            />
          )}
        </div>
      </div>
    </div>
  );
}

function modelLabel({ status, about }: Shown) {
  const { model, routed, effort } = status.value ?? {};
  const id = (name = "") => name.slice(name.indexOf("/") + 1);
  if (!model) return about.value?.model || "Model";
  if (routed) return `${id(model)} → ${id(routed)}`;
  // "auto · off" would read as if the model were switched off.
  return effort === "off" ? id(model) : `${id(model)} · ${effort}`;
}
