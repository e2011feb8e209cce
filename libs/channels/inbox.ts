import type { Step } from '#libs/contracts/workflows';
import { type Channel, fillOptional } from './channel.js';

export interface InboxContent {
  title: string;
  body?: string;
  url?: string;
  data?: unknown;
}

export const inbox: Channel<Step<'inbox'>, InboxContent> = {
  reach: () => 'recipient',
  addresses: (_step, person) => (person?.id ? [{ to: person.id, lane: '' }] : []),
  compose: (step, { fill, event }) => ({
    title: fill('title', step.title),
    body: fillOptional(fill, 'body', step.body),
    url: fillOptional(fill, 'url', step.url) ?? event.subject?.url ?? undefined,
    data: step.data
      ? Object.fromEntries(Object.entries(step.data).map(([key, value]) => [key, fill(`data.${key}`, value)]))
      : event.data,
  }),
};
