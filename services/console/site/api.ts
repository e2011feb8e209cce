import { notifications } from '@mantine/notifications';
import { keepPreviousData, QueryClient, useQuery } from '@tanstack/react-query';
import type { ProblemBody } from '#libs/platform/contracts/problem';
import type { IdentityView } from '#libs/platform/http/session-routes';
import { ownPath, ROOT_PATH } from './own-path.js';
import { t } from './words/language.js';
import { REFUSALS } from './words/refusals.js';

export const SESSION_PATH = '/v1/session';
const IDENTITY_PATH = '/v1/identity';
const REFRESH_MS = 3000;

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<ProblemBody> | undefined,
  ) {
    super(
      REFUSALS[problem?.code ?? ''] ??
        problem?.detail ??
        t('Belfry cannot be reached.', '无法连接到 Belfry。'),
    );
  }

  /** An earlier attempt has used the idempotency key up, so the next one needs a new key. */
  get isKeySpent(): boolean {
    return this.problem?.code?.startsWith('idempotency_') ?? false;
  }
}

// By default nothing is tried while the browser is offline, so a button would seem to do nothing.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

function answerOf<Answer>(path: string, status: number, text: string): Answer {
  const body: unknown = /^[[{]/.test(text) ? JSON.parse(text) : undefined;
  // The session has ended, perhaps because its key was revoked.
  if (status === 401 && path !== IDENTITY_PATH && !path.startsWith(SESSION_PATH))
    void queryClient.resetQueries({ queryKey: [IDENTITY_PATH] });
  if (status < 200 || status >= 300) throw new ApiError(status, body as ProblemBody | undefined);
  return body as Answer;
}

/** A thing as it was read, with the tag that names that version of it. */
export interface Versioned<Value> {
  value: Value;
  etag: string | undefined;
}

export async function exchange<Answer>(
  method: string,
  path: string,
  body?: unknown,
  extraHeaders: Record<string, string> = {},
): Promise<Versioned<Answer>> {
  // The prefix becomes the path of the session's cookie.
  const headers = { 'content-type': 'application/json', 'x-forwarded-prefix': ROOT_PATH, ...extraHeaders };
  const { status, text, etag } = await fetch(ownPath(path), { method, headers, body: JSON.stringify(body) })
    .then(async (response) => ({
      status: response.status,
      text: await response.text(),
      etag: response.headers.get('etag') ?? undefined,
    }))
    .catch(() => ({ status: 0, text: '', etag: undefined }));
  return { value: answerOf<Answer>(path, status, text), etag };
}

export const call = async <Answer>(method: string, path: string, body?: unknown) =>
  (await exchange<Answer>(method, path, body)).value;

/** Like `call`, but with the headers of the form or confirmation that handed it out. */
export type Send = typeof call & {
  /** For a route that takes an `idempotencyKey` in its body. */
  key: string;
};

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
export const newIdempotencyKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join('-');

/**
 * Makes the `send` of one attempt. Each write gets a key of its own, which is the same in the next attempt.
 * The `conditions` go with the first write only, because that one changes the version.
 */
export function sender(
  key: string,
  conditions: Record<string, string> = {},
  onEtag?: (etag: string) => void,
): Send {
  let writes = 0;
  async function send<Answer>(method: string, path: string, body?: unknown) {
    if (method === 'GET') return call<Answer>(method, path);
    const headers = {
      ...(writes === 0 && conditions),
      'idempotency-key': writes === 0 ? key : `${key}.${writes}`,
    };
    writes++;
    const { value, etag } = await exchange<Answer>(method, path, body, headers);
    if (etag) onEtag?.(etag);
    return value;
  }
  return Object.assign(send, { key });
}

/** Uses XMLHttpRequest, because `fetch` cannot report an upload's progress. */
export function upload<Answer>(
  path: string,
  file: File,
  type: string,
  onProgress: (share: number) => void,
): Promise<Answer> {
  const request = new XMLHttpRequest();
  request.open('POST', ownPath(path));
  request.setRequestHeader('content-type', type);
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  const ended = new Promise((resolve) => (request.onloadend = resolve));
  request.send(file);
  return ended.then(() => answerOf(path, request.status, request.responseText));
}

/** A template tag for paths, which URL-encodes each value, since an id may contain a slash or a question mark. */
export const route = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw(parts, ...values.map(encodeURIComponent));

export function withQuery(path: string, fields: Record<string, string | number | null | undefined>): string {
  const query = new URLSearchParams(
    Object.entries(fields).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
  ).toString();
  return query ? `${path}${path.includes('?') ? '&' : '?'}${query}` : path;
}

/** Reads a route, and keeps reading it while the page is in view. Without a path it reads nothing. */
export function useApi<Answer>(path: string | undefined, { refresh = true, keep = false } = {}) {
  return useQuery({
    queryKey: [path],
    queryFn: () => call<Answer>('GET', path ?? ''),
    enabled: path !== undefined,
    refetchInterval: refresh && REFRESH_MS,
    placeholderData: keep ? keepPreviousData : undefined,
  });
}

/** Reads a thing together with its ETag, for a form that edits it. */
export function useVersioned<Value>(path: string | undefined, { refresh = true } = {}) {
  return useQuery({
    queryKey: [path, 'versioned'],
    queryFn: () => exchange<Value>('GET', path ?? ''),
    enabled: path !== undefined,
    refetchInterval: refresh && REFRESH_MS,
    // A form must not start from a version that was read on an earlier visit.
    gcTime: 0,
  });
}

/** Tells the operator that something was done, and reloads the page's data. */
export function announce(message: string): void {
  notifications.show({ color: 'teal', message, closeButtonProps: { 'aria-label': t('Close', '关闭') } });
  void queryClient.invalidateQueries();
}

export function complain(error: Error): void {
  const closeButtonProps = { 'aria-label': t('Close', '关闭') };
  notifications.show({ color: 'red', message: error.message, autoClose: 10_000, closeButtonProps });
}

export const IDENTITY_QUERY = {
  queryKey: [IDENTITY_PATH],
  queryFn: () => call<IdentityView>('GET', IDENTITY_PATH),
};

/** Who is signed in. `App` reads it and keeps it fresh, so a page that opens does not ask again. */
export const useIdentity = () => useQuery({ ...IDENTITY_QUERY, enabled: false }).data;

/** The tenant that the signed-in key is bound to, if any. */
export const useOwnTenant = () => useIdentity()?.tenant;
