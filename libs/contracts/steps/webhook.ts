import { externalId } from '../primitives.js';
import { channelStep } from './channel-step.js';

export const webhookStep = channelStep('webhook', { endpoint: externalId }).meta({ id: 'WebhookStep' });
