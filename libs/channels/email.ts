import type { Step } from '#libs/contracts/workflows';
import { type Channel, fillOptional } from './channel.js';

export interface EmailContent {
  toName?: string;
  subject: string;
  html?: string;
  text?: string;
}

const oneLine = (text: string) => text.replace(/[\r\n]+/g, ' ').trim();

export const email: Channel<Step<'email'>, EmailContent> = {
  reach: () => 'recipient',
  addresses: (_step, person) => (person?.email ? [{ to: person.email, lane: '' }] : []),
  compose: (step, { fill, person }) => ({
    toName: person?.name && oneLine(person.name),
    subject: oneLine(fill('subject', step.subject)),
    html: fillOptional(fill, 'html', step.html, 'html'),
    text: fillOptional(fill, 'text', step.text),
  }),
};
