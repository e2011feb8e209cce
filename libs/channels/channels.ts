import type { ChannelName } from '#libs/contracts/channels';
import type { Step } from '#libs/contracts/workflows';
import type { Channel } from './channel.js';
import { email } from './email.js';
import { inbox } from './inbox.js';
import { push } from './push.js';
import { sms } from './sms.js';
import { webhook } from './webhook.js';
import { wecom } from './wecom.js';

const channels = { email, push, sms, wecom, webhook, inbox } satisfies Record<ChannelName, unknown>;

export type ContentOf<Name extends ChannelName> = ReturnType<(typeof channels)[Name]['compose']>;

export const channelOf = (step: Step): Channel<Step, ContentOf<ChannelName>> => channels[step.channel];
