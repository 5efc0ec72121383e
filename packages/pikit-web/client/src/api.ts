import { signal } from "@preact/signals";
import { stored } from "./state/stored";

const PATIENCE_MS = 150_000;

export const unpaired = signal(false);
/** The half of this device's credential that, unlike its cookie, no other port of the host is sent. */
export const deviceKey = stored("key", "");

export class ApiError extends Error {
  /** Zero if no answer came. */
  status: number;

  constructor(message: string, status: number) {
    super(message);
    this.status = status;
  }
}

type Query = Record<string, string | number | undefined>;

export function apiUrl(path: string, query: Query = {}) {
  const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, `${value}`]]));
  return `/api${path}?${new URLSearchParams([...given, ["key", deviceKey.peek()]])}`;
}

async function request<T>(
  method: string,
  path: string,
  query: Query,
  body?: unknown,
  signal = AbortSignal.timeout(PATIENCE_MS),
): Promise<T> {
  const content =
    body === undefined ? {} : { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(apiUrl(path, query), { method, signal, ...content }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  if (response?.status === 500) throw new ApiError("The daemon failed. Its log is logs/web.log.", 500);
  // A proxy's own error page is no answer either.
  if (!response || reply === undefined) throw new ApiError("The daemon cannot be reached.", 0);
  if (response.status === 401) unpaired.value = true;
  if (!response.ok) throw new ApiError(reply.detail, response.status);
  return reply;
}

export const get = <T>(path: string, query: Query = {}) => request<T>("GET", path, query);
export const post = <T = null>(path: string, body?: unknown, signal?: AbortSignal) =>
  request<T>("POST", path, {}, body, signal);
export const remove = (path: string, query: Query = {}) => request<null>("DELETE", path, query);

export const sessionPath = (id: string, ...rest: (string | number)[]) =>
  ["/sessions", ...[id, ...rest].map(encodeURIComponent)].join("/");

export const describe = (error: unknown) => (error instanceof Error ? error.message : String(error));
