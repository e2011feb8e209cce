import { channelStep, template } from './common.js';

export const smsStep = channelStep('sms', { body: template.min(1) });
