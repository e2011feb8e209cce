import type { Step } from '#libs/contracts/workflows';
import { type Channel, fillOptional } from './channel.js';

export interface InboxContent {
  title: string;
  body?: string;
}

export const inbox: Channel<Step<'inbox'>, InboxContent> = {
  reach: () => 'recipient',
  addresses: (_step, person) => (person?.id ? [{ to: person.id, lane: '' }] : []),
  compose: (step, { fill }) => ({
    title: fill('title', step.title),
    body: fillOptional(fill, 'body', step.body),
  }),
};
