import { z } from 'zod';
import { channelName, PRIORITIES } from './channels.js';
import { pageOf } from './primitives.js';
import { defineRoute } from './route.js';

export const queueView = z
  .object({
    channel: channelName,
    paused: z.boolean(),
    waiting: z.int().describe('Due, and not yet sent to a provider.'),
    waitingByPriority: z.record(z.enum(PRIORITIES), z.int()),
    delayed: z.int().describe('Held until a later time, such as a retry.'),
    deadLetters: z.int(),
    oldestWaitingSeconds: z.number(),
  })
  .meta({ id: 'Queue' });
export type QueueView = z.infer<typeof queueView>;

const operate = { service: 'console', access: ['operate'] } as const;
const control = {
  ...operate,
  method: 'POST',
  params: z.object({ channel: channelName }),
  response: queueView,
} as const;

export const queueRoutes = {
  listQueues: defineRoute({
    ...operate,
    method: 'GET',
    path: '/v1/queues',
    summary: "Show each channel's backlog",
    response: pageOf(queueView),
  }),
  pauseQueue: defineRoute({
    ...control,
    path: '/v1/queues/{channel}/pause',
    summary: "Hold a channel's deliveries",
  }),
  resumeQueue: defineRoute({
    ...control,
    path: '/v1/queues/{channel}/resume',
    summary: 'Let a paused channel send again',
  }),
};
