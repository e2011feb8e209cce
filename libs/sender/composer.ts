import { composeStep } from '#libs/channels/compose';
import type { WebhookContent } from '#libs/channels/webhook';
import type { JsonObject } from '#libs/contracts/primitives';
import type { Db } from '#libs/db/database';
import { DIRECT_WEBHOOK } from '#libs/deliveries/direct-webhooks';
import type { Context } from '#libs/service/service';
import type { Candidate } from './candidates.js';

/** Renders what deliveries send. */
export class Composer {
  constructor(readonly context: Context) {}

  /** Reads what a group's templates need beyond the deliveries themselves. It runs just before the group is claimed. */
  async prepare(_db: Db, _group: Candidate[]): Promise<void> {}

  /** Throws a `TemplateError` for a delivery that cannot be rendered. */
  contentOf({ origin, event, person }: Candidate, secrets: JsonObject | undefined): unknown {
    if (origin.workflow !== DIRECT_WEBHOOK) return composeStep(origin.step, event, person, secrets);
    return { type: event.type, timestamp: event.createdAt, data: event.data } satisfies WebhookContent;
  }
}
