import { channelStep } from './channel-step.js';
import { template } from './common.js';

export const smsStep = channelStep('sms', { body: template.min(1) });
