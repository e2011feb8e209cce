import { z } from 'zod';
import { MINI_APP } from '#libs/channels/wechat/channel';
import { appName } from '#libs/channels/wechat/step';
import { defineProvider } from '#libs/pipeline/sender/provider';
import { appAdapter, appOptions, appVariables } from '../wechat-app.js';

/** The language of WeChat's own words round the message. It has only these four. */
function languageOf(locale = 'zh'): string {
  if (!/^zh\b/i.test(locale)) return 'en_US';
  if (/\bHans\b/i.test(locale)) return 'zh_CN';
  if (/\b(HK|MO)\b/i.test(locale)) return 'zh_HK';
  return /\b(TW|Hant)\b/i.test(locale) ? 'zh_TW' : 'zh_CN';
}

/** A mini program's subscription messages. */
export const miniProgram = defineProvider({
  channel: 'wechat',
  type: 'wechat-mini',
  options: appOptions.extend({
    app: appName.default(MINI_APP).describe('The name by which steps choose this app.'),
    version: z
      .enum(['formal', 'trial', 'developer'])
      .default('formal')
      .describe('The version of the mini program that a message opens.'),
  }),
  variables: { ...appVariables('BELFRY_WECHAT_MINI'), version: 'BELFRY_WECHAT_MINI_VERSION' },
  sharedVariables: ['BELFRY_WECHAT_BASE_URL'],

  create: (options, setup) =>
    appAdapter(options, setup, '/cgi-bin/message/subscribe/send', ({ content }) => ({
      page: content.page || undefined,
      miniprogram_state: options.version,
      lang: languageOf(content.locale),
    })),
});
