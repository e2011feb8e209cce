import type { Step } from '#libs/contracts/workflows';
import type { Channel } from './channel.js';

export interface SmsContent {
  body: string;
}

export const sms: Channel<Step<'sms'>, SmsContent> = {
  reach: () => 'recipient',
  addresses: (_step, person) => (person?.phone ? [{ to: person.phone, lane: '' }] : []),
  compose: (step, { fill }) => ({ body: fill('body', step.body) }),
};
