import { z } from 'zod';
import { cutToBytes } from '#libs/channels/common/cut-text';
import { robotLane, type WecomContent } from '#libs/channels/wecom/channel';
import { HttpClient } from '#libs/pipeline/sender/http-client';
import { credential, defineProvider } from '#libs/pipeline/sender/provider';
import { settingName } from '#libs/platform/contracts/primitives';
import { baseUrl, callWecom } from '../wecom-api.js';

const MAX_BYTES = { text: 2048, markdown: 4096 };

/** WeCom shows a robot's whole URL, so people paste that in place of its key. */
const robotKey = credential
  .transform((text) => (URL.canParse(text) ? (new URL(text).searchParams.get('key') ?? '') : text))
  .pipe(z.string().regex(/^[\w-]+$/, "must be the robot's webhook address, or the key in it"));

function postOf({ format, body, mentions }: WecomContent) {
  if (format === 'text')
    return { msgtype: format, text: { content: cutToBytes(body, MAX_BYTES.text), mentioned_list: mentions } };
  // Markdown has no list of mentions. They follow the text, and it is the text that is cut.
  const tail = mentions.length > 0 ? `\n${mentions.map((id) => `<@${id}>`).join(' ')}` : '';
  return {
    msgtype: format,
    markdown: { content: cutToBytes(body, MAX_BYTES.markdown - tail.length) + tail },
  };
}

export const wecomRobot = defineProvider({
  channel: 'wecom',
  type: 'wecom-robot',
  options: z.strictObject({
    key: robotKey.describe("The robot's webhook address, or the key in it."),
    robot: settingName
      .optional()
      .describe(
        "The name that a step's `robot` must match. By default it is the entry's `name`, or `default` if it has none.",
      ),
    baseUrl,
  }),
  variables: { key: 'WECOM_ROBOT_KEY', robot: 'WECOM_ROBOT_NAME', baseUrl: 'WECOM_BASE_URL' },
  sharedVariables: ['WECOM_BASE_URL', 'WECOM_ROBOT_NAME'],
  // A robot may post at most 20 messages in any minute. The rate limit spaces them out in order of priority, and
  // `recipientLimits` enforces the cap whatever the settings say.
  defaults: { concurrency: 1, timeout: '15s', rateLimit: { limit: 15, per: '1m', burst: 5 } },

  create({ key, robot, baseUrl }, setup) {
    const client = new HttpClient(baseUrl, setup);
    const lane = robotLane(robot ?? (setup.name === 'wecom-robot' ? 'default' : setup.name));
    return {
      serves: (wanted) => wanted === lane,
      recipientLimits: [{ limit: 20, per: '1m' }],

      async send({ content }, deadline) {
        const reply = await callWecom(client, 'webhook/send', { key }, postOf(content), deadline);
        return 'kind' in reply ? reply : { kind: 'sent' };
      },

      close: () => client.close(),
    };
  },
});
