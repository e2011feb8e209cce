import { channelStep } from './channel-step.js';
import { template } from './common.js';

export const emailStep = channelStep('email', {
  subject: template.min(1),
  html: template.optional(),
  text: template.optional(),
}).refine(({ html, text }) => html ?? text, { path: ['text'], error: 'an email needs html, text or both' });
