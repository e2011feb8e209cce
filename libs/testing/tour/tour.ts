import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { request } from 'undici';
import type { Route } from '#libs/platform/contracts/route';
import { type Example, type ExampleRequest, targetOf } from '#libs/product/openapi/examples';
import { ROUTES } from '#libs/product/routes';
import { answerFaults, type RawAnswer } from '../contract-faults.js';
import { AliyunFake } from '../fakes/aliyun-fake.js';
import { CalendarMirror } from '../fakes/calendar-mirror.js';
import { MessengerFake } from '../fakes/messenger-fake.js';
import { SmtpFake } from '../fakes/smtp-fake.js';
import { TwilioFake } from '../fakes/twilio-fake.js';
import { WebhookReceiver } from '../fakes/webhook-receiver.js';
import { wechatEnv } from '../fakes/wechat-fake.js';
import { ADMIN_KEY, type Mode, PROJECT_ROOT, Stack } from '../stack.js';
import { PATIENCE_MS } from '../waiting.js';

export function routeOf(id: string): Route {
  const route = ROUTES[id];
  if (!route) throw new Error(`There is no route ${id}.`);
  return route;
}

/** Settings under which a Node process can connect only to these URLs' servers. */
export const fencedTo = (urls: string[]) => ({
  NODE_OPTIONS: `--import ${pathToFileURL(join(PROJECT_ROOT, 'dist/libs/testing/fuzz/fence.js')).href}`,
  FENCE_ALLOWS: urls.join(' '),
});

/** Reads an answer to its end, or a stream of events up to its first one. */
export async function readAnswer({
  statusCode,
  headers,
  body,
}: Awaited<ReturnType<typeof request>>): Promise<RawAnswer> {
  const answer = { status: statusCode, type: headers['content-type'] };
  if (!answer.type?.includes('text/event-stream')) return { ...answer, text: await body.text() };
  let text = '';
  for await (const chunk of body) if (/^data:.*\n\n/m.test((text += String(chunk)))) break;
  return { ...answer, text };
}

/** The key is the one in the example of RFC 8291. */
export const WEB_PUSH = {
  type: 'webpush',
  privateKey: 'yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw',
  subject: 'mailto:ops@example.com',
};

interface TourOptions {
  fenced?: boolean;
  /** Settings beside the tour's own. */
  config?: { channels?: object };
}

/** A Belfry with fakes for all that it calls, and a record of the first call of each route. */
export class Tour {
  readonly examples: Record<string, Example> = {};
  /** The user's, for the routes under `/v1/me`. */
  token = '';

  private constructor(
    readonly stack: Stack,
    readonly receiver: WebhookReceiver,
    readonly mirror: CalendarMirror,
    readonly twilio: TwilioFake,
    readonly aliyun: AliyunFake,
    readonly messengers: MessengerFake,
    readonly smtp: SmtpFake,
  ) {}

  static async start(mode: Mode, { fenced = false, config: more = {} }: TourOptions = {}): Promise<Tour> {
    const [receiver, mirror, twilio, aliyun, messengers, smtp] = await Promise.all([
      new WebhookReceiver().start(),
      new CalendarMirror().start(),
      new TwilioFake().start(),
      new AliyunFake().start(),
      new MessengerFake().start(),
      new SmtpFake().start(),
    ]);
    const config = {
      ...more,
      channels: {
        email: { sandbox: true },
        push: { sandbox: true, providers: [WEB_PUSH] },
        ...more.channels,
      },
      tenants: { allowNetworks: ['127.0.0.1'] },
      alerts: { every: '200ms' },
    };
    const stack = await Stack.create({
      mode,
      config,
      env: { ...twilio.env, ...aliyun.env, ...wechatEnv(receiver.url) },
    });
    const tour = new Tour(stack, receiver, mirror, twilio, aliyun, messengers, smtp);
    const { DATABASE_URL, REDIS_URL } = stack.env;
    const reachable = [DATABASE_URL, REDIS_URL, ...tour.fakes.map(({ url }) => url)];
    await stack
      .start([], fenced ? fencedTo(reachable.flatMap((url) => url ?? [])) : {})
      .catch(async (error: unknown) => {
        await tour.stop();
        throw error;
      });
    return tour;
  }

  get fakes() {
    return [this.receiver, this.mirror, this.twilio, this.aliyun, this.messengers, this.smtp];
  }

  get url(): string {
    return this.stack.urlFor('GET', '/');
  }

  headersFor(
    { access }: Route,
    { type = 'application/json', body, headers }: ExampleRequest,
  ): Record<string, string> {
    return {
      ...(access !== 'public' && { authorization: `Bearer ${access === 'user' ? this.token : ADMIN_KEY}` }),
      ...(body !== undefined && { 'content-type': type }),
      ...headers,
    };
  }

  /** Throws unless the route succeeds with the answer that it declares. `key` is used in place of the admin's. */
  async call<Body = { id: string }>(id: string, example: ExampleRequest = {}, key?: string): Promise<Body> {
    const route = routeOf(id);
    const { method } = route;
    const target = targetOf(route.path, example);
    const answer = await readAnswer(
      await request(this.url + target, {
        method,
        headers: { ...this.headersFor(route, example), ...(key && { authorization: `Bearer ${key}` }) },
        body: typeof example.body === 'string' ? example.body : JSON.stringify(example.body),
        signal: AbortSignal.timeout(PATIENCE_MS),
      }),
    );
    const faults =
      answer.status < 400 ? answerFaults(method, target, answer) : [`${id} was refused: ${answer.text}`];
    if (faults.length > 0) throw new Error(faults.join('\n'));
    const text = answer.type?.includes('image/') ? '' : answer.text;
    const body: unknown = answer.type?.includes('json') ? JSON.parse(text) : text || undefined;
    this.examples[id] ??= { ...example, answer: body };
    return body as Body;
  }

  /** Calls a route about one user as their app does, and then as a backend does. */
  async callBothForms(id: string, userId: string, example: ExampleRequest = {}): Promise<void> {
    await this.call(`${id.replace('User', '')}ForMe`, example);
    await this.call(id, { ...example, params: { id: userId, ...example.params } });
  }

  /** Waits for a webhook of this type, and records it. */
  async receive(id: string, wanted: string): Promise<void> {
    for (const { type, timestamp, data } of await this.receiver.accepted.matching(
      ({ type }) => type === wanted,
    ))
      this.examples[id] ??= { body: { type, timestamp, data } };
  }

  async stop(): Promise<void> {
    await this.stack.stop();
    await Promise.all(this.fakes.map((fake) => fake.stop()));
  }
}
