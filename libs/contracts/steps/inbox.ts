import { z } from 'zod';
import { shortText } from '../primitives.js';
import { channelStep } from './channel-step.js';
import { template } from './common.js';

export const inboxStep = channelStep('inbox', {
  title: template.min(1),
  body: template.optional(),
  url: template.optional().describe("By default, the subject's url."),
  data: z.record(shortText, template).optional().describe("What the app gets. By default, the event's data."),
  aggregate: z.boolean().optional().describe('Events of one type and subject join the unread item.'),
}).meta({ id: 'InboxStep' });
