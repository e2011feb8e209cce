import type { EventFacts, Materials } from '#libs/channels/common/channel';
import type { Layout } from '#libs/channels/common/layout';
import type { Target } from '#libs/pipeline/deliveries/planning';
import { loadTargets } from '#libs/pipeline/deliveries/targets';
import { findAttachments } from '#libs/pipeline/events/attachments';
import { factsOf } from '#libs/pipeline/events/event-facts';
import { recipientsFor, stepRecipientsAt } from '#libs/pipeline/events/recipients';
import type { Recipient } from '#libs/pipeline/events/routes';
import { loadTenantsOf } from '#libs/pipeline/events/tenant-hook';
import { maskAttachments, maskEvent } from '#libs/pipeline/personal-data/masking';
import { readerDefaults } from '#libs/pipeline/users/reader-defaults';
import type { LayoutReader } from '#libs/pipeline/workflows/layouts';
import type { WorkflowDefinition } from '#libs/pipeline/workflows/routes';
import { Problem } from '#libs/platform/contracts/problem';
import type { Db } from '#libs/platform/db/database';
import type { Caller } from '#libs/platform/http/authenticator';
import type { Settings } from '#libs/platform/runtime/settings';
import { layoutKeysOf } from '../../content/layouts.js';
import type { StoredEvent } from '../../matching.js';
import { SAMPLE_ACK_URL, SAMPLE_UNSUBSCRIBE_URL } from '../../previews/preview.js';
import { usersReachedBy } from './recent-events.js';

/** An event can name a thousand people, and the first few show what a change does. */
const RECIPIENTS_REPLAYED = 5;

/** One side of a comparison: a workflow as it is live, or as it would be with the draft. */
export interface Side {
  definition: WorkflowDefinition;
  /** In place of the saved ones. */
  layouts?: [key: string, layout: Layout][];
}

/** A past event, with everything that one side needs to plan and render it. */
export interface Scene {
  key: string;
  definition: WorkflowDefinition;
  event: EventFacts;
  /** The event as the caller may see it. Messages are rendered from this. */
  shown: EventFacts;
  hasSecrets: boolean;
  materials: Materials;
  /** By the path in a step's `to`. The event's own recipients are under `undefined`. */
  targets: Map<string | undefined, Target[]>;
}

export interface Surroundings {
  db: Db;
  settings: Settings;
  caller: Caller;
  layouts: LayoutReader;
}

async function recipientsOf(
  db: Db,
  { id, recipients, payload }: StoredEvent,
  definition: WorkflowDefinition,
) {
  const named = new Map<string | undefined, Recipient[]>();
  const reached = recipients?.length ? [] : await usersReachedBy(db, id, RECIPIENTS_REPLAYED);
  const own = reached.length > 0 ? reached : recipientsFor(recipients, payload, definition);
  named.set(undefined, own instanceof Problem ? [] : own);
  for (const { to } of definition.steps) {
    if (to === undefined) continue;
    const theirs = stepRecipientsAt(payload, to);
    named.set(to, Array.isArray(theirs) ? theirs : []);
  }
  return named;
}

/** Reads users and tenants as they are now, and writes nothing. */
export async function sceneOf(
  { db, settings, caller, layouts }: Surroundings,
  stored: StoredEvent,
  key: string,
  { definition, layouts: drafted = [] }: Side,
): Promise<Scene> {
  const event = factsOf(stored.id, stored, await loadTenantsOf(db, [stored]));
  const { tenantFacts, ...facts } = event;
  const targets: Scene['targets'] = new Map();
  for (const [path, named] of await recipientsOf(db, stored, definition)) {
    const first = named.slice(0, RECIPIENTS_REPLAYED);
    targets.set(path, (await loadTargets(db, [first], true, { createsUsers: false }))(first));
  }
  const saved = await layouts.read(db, layoutKeysOf(definition).concat(tenantFacts?.layout ?? []));
  const materials: Materials = {
    layouts: new Map([...saved, ...drafted]),
    attachments: maskAttachments(caller, await findAttachments(db, event.attachments ?? [])),
    unsubscribeUrl: definition.critical ? undefined : () => SAMPLE_UNSUBSCRIBE_URL,
    ackUrl: () => SAMPLE_ACK_URL,
    defaults: readerDefaults(settings.config),
    brand: settings.config.brand,
  };
  const shown = { ...maskEvent(caller, facts), tenantFacts };
  return { key, definition, event, shown, hasSecrets: stored.hasSecrets, materials, targets };
}
