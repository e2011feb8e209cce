import { channelStep } from './channel-step.js';
import { template } from './common.js';

export const inboxStep = channelStep('inbox', { title: template.min(1), body: template.optional() });
