import { externalId } from '../primitives.js';
import { channelStep } from './common.js';

export const webhookStep = channelStep('webhook', { endpoint: externalId });
