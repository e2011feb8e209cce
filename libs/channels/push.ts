import { durationMs } from '#libs/contracts/durations';
import type { Step } from '#libs/contracts/workflows';
import { type Channel, fillOptional } from './channel.js';

export interface PushContent {
  title?: string;
  body?: string;
  url?: string;
  ttlMs?: number;
  data: Record<string, string>;
}

export const push: Channel<Step<'push'>, PushContent> = {
  reach: () => 'recipient',
  addresses: (_step, _person, devices) =>
    devices.map(({ id, provider, token }) => ({ to: token, lane: provider, deviceId: id })),
  compose: (step, { fill }) => ({
    title: fillOptional(fill, 'title', step.title),
    body: fillOptional(fill, 'body', step.body),
    url: fillOptional(fill, 'url', step.url),
    ttlMs: step.ttl === undefined ? undefined : durationMs(step.ttl),
    data: Object.fromEntries(
      Object.entries(step.data ?? {}).map(([key, value]) => [key, fill(`data.${key}`, value)]),
    ),
  }),
};
