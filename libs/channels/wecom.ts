import type { Step } from '#libs/contracts/workflows';
import type { Channel } from './channel.js';

export interface WecomContent {
  body: string;
}

export const wecom: Channel<Step<'wecom'>, WecomContent> = {
  reach: () => 'recipient',
  addresses: (_step, person) => (person?.wecomId ? [{ to: person.wecomId, lane: '' }] : []),
  compose: (step, { fill }) => ({ body: fill('body', step.body) }),
};
