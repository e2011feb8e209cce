// What a fixture's Belfry talks to, both when the fixture is made and when a test opens it.
import { ExpoFake } from './fakes/expo-fake.js';
import { MessengerFake } from './fakes/messenger-fake.js';
import { SmtpFake } from './fakes/smtp-fake.js';
import { TENCENT, TencentFake } from './fakes/tencent-fake.js';
import { TwilioFake } from './fakes/twilio-fake.js';
import { WebhookReceiver } from './fakes/webhook-receiver.js';
import { Stack, type StackOptions } from './stack.js';
import { WEB_PUSH } from './tour/tour.js';

export type Surroundings = Awaited<ReturnType<typeof startSurroundings>>;
type Keep = <Thing extends { stop(): Promise<void> }>(starting: Promise<Thing>) => Promise<Thing>;

/**
 * A fixture holds the addresses of these fakes encrypted, so they can never change. They are below the range from which
 * the system chooses free ports.
 */
const PORTS = { receiver: 24_101, messengers: 24_102, tenantSmtp: 24_103 };

/** @param keep Is given everything that is started, and must stop it later. */
export async function startSurroundings(keep: Keep, postgresUrl?: string) {
  // The application's database, which holds the outbox of the source `shop`.
  const shop = await keep(Stack.create({ mode: 'postgres', postgresUrl }));
  await shop.sql(
    'create table belfry_outbox (id bigint generated always as identity primary key, event jsonb)',
  );
  return {
    shop,
    smtp: await keep(new SmtpFake().start()),
    twilio: await keep(new TwilioFake().start()),
    tencent: await keep(new TencentFake().start()),
    expo: await keep(new ExpoFake().start()),
    receiver: await keep(Object.assign(new WebhookReceiver(), { port: PORTS.receiver }).start()),
    messengers: await keep(Object.assign(new MessengerFake(), { port: PORTS.messengers }).start()),
    tenantSmtp: await keep(Object.assign(new SmtpFake(), { port: PORTS.tenantSmtp }).start()),
  };
}

/** @param allowBroadcasts A fixture is made without it, so that it holds a refused message that a test can retry. */
export function settingsFor(
  { shop, smtp, twilio, tencent, expo }: Surroundings,
  allowBroadcasts: boolean,
): Required<Pick<StackOptions, 'env' | 'config'>> {
  const { BELFRY_EXPO_ACCESS_TOKEN: accessToken } = expo.env;
  return {
    env: {
      ...smtp.env,
      ...twilio.env,
      BELFRY_TENCENT_SMS_SECRET_ID: TENCENT.secretId,
      BELFRY_TENCENT_SMS_SECRET_KEY: TENCENT.secretKey,
      BELFRY_TENCENT_SMS_SDK_APP_ID: TENCENT.sdkAppId,
      BELFRY_TENCENT_SMS_SIGN_NAME: TENCENT.signName,
      BELFRY_TENCENT_SMS_RECEIPT_TOKEN: TENCENT.receiptToken,
      BELFRY_TENCENT_SMS_BASE_URL: tencent.url,
    },
    config: {
      channels: {
        push: {
          providers: [WEB_PUSH, { type: 'expo', accessToken, baseUrl: expo.url, receiptsAfter: '1h' }],
        },
        webhook: { rateLimit: { limit: 1000, per: '1s' } },
        wecom: { sandbox: true },
      },
      sources: { shop: { type: 'postgres', url: shop.env.DATABASE_URL, allowBroadcasts } },
      tenants: { allowNetworks: ['127.0.0.1'] },
      alerts: { every: '1s' },
    },
  };
}
