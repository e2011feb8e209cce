import { reference } from '../primitives.js';
import { channelStep } from './channel-step.js';

export const webhookStep = channelStep('webhook', { endpoint: reference }).meta({ id: 'WebhookStep' });
