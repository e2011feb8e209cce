import { Counter } from 'prom-client';
import { RateLimiterCluster, RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import { durationMs } from '#libs/platform/contracts/durations';
import { Problem } from '#libs/platform/contracts/problem';
import type { Db } from '#libs/platform/db/database';
import type { Call } from '#libs/platform/http/handler';
import type { KeyOrOperator } from '#libs/platform/http/identity';
import { readSessionCookie } from '#libs/platform/http/session';
import { type Operator, setOperator } from '#libs/platform/operators/accounts';
import { SIGN_IN_METHODS, type SignInMethod } from '#libs/platform/operators/routes';
import { createSession, endSessionByToken } from '#libs/platform/operators/sessions';
import { groupSize } from '#libs/platform/runtime/workers';
import type { Context } from '#libs/platform/service/service';

type Request = Call['request'];

const FAILURES_ALLOWED = { points: 10, duration: 60 };
const OUTCOMES = ['succeeded', 'refused', 'throttled'] as const;

export const tooManyTries = (seconds: number) =>
  new Problem(
    429,
    'too_many_attempts',
    `Too many sign-ins have failed. Try again in ${seconds} seconds.`,
    [],
    seconds,
  );

/** What every way of signing in shares: the limit on failures, the metric, and the stored session. */
export class SignIns {
  readonly lengthMs: number;
  /** Workers behind one port share one count, which their supervisor keeps. */
  private readonly failures =
    groupSize() > 0 ? new RateLimiterCluster(FAILURES_ALLOWED) : new RateLimiterMemory(FAILURES_ALLOWED);
  private readonly counter: Counter<'method' | 'outcome'>;

  constructor(private readonly context: Context) {
    this.lengthMs = durationMs(context.settings.config.operators.sessionLength);
    this.counter = new Counter({
      name: 'belfry_sign_ins_total',
      help: 'Attempts to sign in to the console.',
      labelNames: ['method', 'outcome'],
      registers: [context.metrics],
    });
    for (const method of SIGN_IN_METHODS)
      for (const outcome of OUTCOMES) this.counter.inc({ method, outcome }, 0);
  }

  /** Each attempt is counted as a failure before it is checked, and refunded if it succeeds. So parallel attempts all count. */
  async throttled<Result>({ ip = '' }: Request, check: () => Promise<Result>): Promise<Result> {
    await this.failures.consume(ip).catch((refusal: unknown) => {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      throw tooManyTries(Math.max(1, Math.ceil(refusal.msBeforeNext / 1000)));
    });
    const result = await check();
    await this.failures.reward(ip);
    return result;
  }

  /** Runs one attempt to sign in, within the client's limit, and counts its outcome. */
  async attempt<Result>(
    method: SignInMethod,
    request: Request,
    signIn: () => Promise<Result>,
  ): Promise<Result> {
    try {
      const result = await this.throttled(request, signIn);
      this.counter.inc({ method, outcome: 'succeeded' });
      return result;
    } catch (error) {
      this.counter.inc({
        method,
        outcome: error instanceof Problem && error.status === 429 ? 'throttled' : 'refused',
      });
      throw error;
    }
  }

  /** Stores a session in place of the one that this browser had, and gives its token. */
  async begin(
    db: Db,
    request: Request,
    method: SignInMethod,
    owner: KeyOrOperator & { operator?: Operator },
  ) {
    await this.endCurrent(db, request);
    if (owner.operator)
      await setOperator(db, owner.operator, { lastSignInAt: new Date(this.context.clock.now()) });
    return createSession(db, owner, {
      method,
      address: (request.ip ?? '').slice(0, 64),
      userAgent: (request.get('user-agent') ?? '').slice(0, 255),
      lengthMs: this.lengthMs,
    });
  }

  async endCurrent(db: Db, request: Request): Promise<void> {
    const token = readSessionCookie(this.context.vault, request)?.token;
    if (token) await endSessionByToken(db, token);
  }
}
