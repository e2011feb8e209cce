import { z } from 'zod';
import { messageView } from '#libs/features/inbox/chat-schemas';
import type { Feature } from '#libs/pipeline/feature';
import { settingCount } from '#libs/pipeline/settings';
import { durationBetween } from '#libs/platform/contracts/primitives';
import { chatRoutes } from './routes.js';

export default {
  name: 'chat',
  service: 'inbox',
  parts: ['hooks', 'personal-data'],
  api: {
    Chat: {
      introduction: 'Private messages between two users.',
      userRoutes: chatRoutes,
    },
  },
  settings: {
    chat: z
      .strictObject({
        keep: durationBetween('1s', '36600d').default('730d').describe('How long a chat message is kept.'),
        recallWindow: durationBetween('0s', '30d')
          .default('2m')
          .describe('How long a message can be recalled after it was sent.'),
        rateLimit: z
          .strictObject({
            limit: settingCount.max(10_000).default(120),
            per: durationBetween('100ms', '1d').default('1m'),
          })
          .prefault({})
          .describe('The most messages that one user may send in a period, counted across replicas.'),
      })
      .prefault({}),
  },
  exported: { chatMessages: z.array(messageView), blocks: z.array(z.string()).describe('User ids.') },
} as const satisfies Feature;
