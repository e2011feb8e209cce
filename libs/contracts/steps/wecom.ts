import { channelStep } from './channel-step.js';
import { template } from './common.js';

export const wecomStep = channelStep('wecom', { body: template.min(1) });
