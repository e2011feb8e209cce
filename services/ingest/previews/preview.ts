import type { z } from 'zod';
import type { EventFacts, Materials, Person } from '#libs/channels/common/channel';
import type { Layout } from '#libs/channels/common/layout';
import type { Step } from '#libs/channels/list';
import { refusalBy } from '#libs/pipeline/deliveries/planning';
import { findAttachments } from '#libs/pipeline/events/attachments';
import { localStartOf, localTimeOf } from '#libs/pipeline/events/local-times';
import { recipientsFor, stepRecipientsAt } from '#libs/pipeline/events/recipients';
import type { Recipient } from '#libs/pipeline/events/routes';
import { loadTenantsOf } from '#libs/pipeline/events/tenant-hook';
import { maskAttachments, maskProfile } from '#libs/pipeline/personal-data/masking';
import { loadProfiles, personOf, splitRecipient } from '#libs/pipeline/users/people';
import { readerDefaults } from '#libs/pipeline/users/reader-defaults';
import { handlesType } from '#libs/pipeline/workflows/catalogue';
import { composeStep } from '#libs/pipeline/workflows/compose';
import { digestOfOne } from '#libs/pipeline/workflows/digest-facts';
import { recipientPathOf } from '#libs/pipeline/workflows/escalation-rules';
import { LayoutReader } from '#libs/pipeline/workflows/layouts';
import { type previewSample, stepId, type WorkflowPreview } from '#libs/pipeline/workflows/routes';
import { workflowWarnings } from '#libs/pipeline/workflows/warnings';
import type { WorkflowVersion } from '#libs/pipeline/workflows/workflows';
import { Problem } from '#libs/platform/contracts/problem';
import type { Db } from '#libs/platform/db/database';
import type { Caller } from '#libs/platform/http/authenticator';
import type { Settings } from '#libs/platform/runtime/settings';
import { TemplateError } from '#libs/platform/templates/render';
import { layoutKeysOf } from '../content/layouts.js';
import { previewLate } from './late-decisions.js';
import { neededOf } from './needs.js';
import { previewHolds, previewRules } from './timing.js';

/** A real link would let whoever previews opt the recipient out. */
export const SAMPLE_UNSUBSCRIBE_URL = 'https://example.com/unsubscribe/preview';
export const SAMPLE_ACK_URL = 'https://example.com/ack/preview';

type Previewed = Pick<WorkflowVersion, 'key' | 'version' | 'definition'> & {
  /** In place of the saved ones. */
  layouts?: Record<string, Layout>;
};

/**
 * Renders every step with the same code that sending uses. It writes nothing, and creates no user or tenant for an unknown id.
 */
export async function previewWorkflow(
  db: Db,
  { key, version, definition, layouts = {} }: Previewed,
  sample: z.output<typeof previewSample>,
  now: number,
  settings: Settings,
  caller: Caller,
): Promise<WorkflowPreview> {
  const payload = {
    actor: sample.actor ?? undefined,
    subject: sample.subject ?? undefined,
    data: sample.data ?? undefined,
    variables: sample.variables,
    localTime: localTimeOf(sample.sendAt, settings.config.defaultTimezone),
    attachments: sample.attachments?.length ? [...new Set(sample.attachments)] : undefined,
  };
  const type = sample.type ?? [definition.on].flat()[0] ?? '';
  const tenant = sample.tenant ?? undefined;
  const tenantFacts = (await loadTenantsOf(db, [sample])).get(tenant ?? '');
  const event: EventFacts = {
    id: 'evt_preview',
    type,
    source: sample.source ?? null,
    tenant,
    tenantFacts,
    createdAt: new Date(now).toISOString(),
    ...payload,
  };

  const recipients = recipientsFor(sample.recipients, payload, definition);
  if (recipients instanceof Problem) throw recipients;
  async function firstOf([first = {}]: Recipient[]): Promise<Person> {
    const { userId, profile } = splitRecipient(first);
    const stored = userId === undefined ? undefined : (await loadProfiles(db, [userId])).get(userId);
    const person = personOf(userId, stored && maskProfile(caller, stored), profile);
    return { ...person, locale: sample.locale ?? person.locale };
  }
  const person = await firstOf(recipients);

  const saved = await new LayoutReader().read(db, layoutKeysOf(definition).concat(tenantFacts?.layout ?? []));
  const materials: Materials = {
    layouts: new Map([...saved, ...Object.entries(layouts)]),
    attachments: maskAttachments(caller, await findAttachments(db, payload.attachments ?? [])),
    unsubscribeUrl: definition.critical ? undefined : () => SAMPLE_UNSUBSCRIBE_URL,
    ackUrl: () => SAMPLE_ACK_URL,
    defaults: readerDefaults(settings.config),
    brand: settings.config.brand,
  };
  const heldUntil = await previewHolds(db, definition, event, settings.config.defaultTimezone);
  const render = ({ step, event }: { step: Step; event: EventFacts }, person: Person) => {
    try {
      const content = composeStep(step, event, person, sample.secrets ?? undefined, materials);
      return { content: { ...content }, error: null, heldUntil: heldUntil(step, person) };
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      return { content: null, error: error.message };
    }
  };
  const steps: WorkflowPreview['steps'] = [];
  for (const step of definition.steps) {
    const path = recipientPathOf(step, definition.steps);
    const named = path === undefined ? undefined : stepRecipientsAt(payload, path);
    const to = named && (Array.isArray(named) ? named : []);
    const reader = to ? await firstOf(to) : person;
    const late = previewLate(key, step, step.digest ? digestOfOne(event) : event, reader, sample, now);
    const rendered = render(late, reader);
    steps.push({
      id: stepId(step),
      channel: step.channel,
      matches: to?.length !== 0 && !refusalBy(step.when, event, reader) && late.matches,
      ...rendered,
      needs: rendered.content ? neededOf(step, reader, (lacking) => render(late, lacking).error) : undefined,
      ...late.shown,
      to,
      repeat: step.repeat,
      unless: step.unless,
    });
  }
  return {
    workflow: key,
    version,
    matches:
      handlesType(definition, type) &&
      !refusalBy(definition.when, event, person) &&
      !localStartOf(event, person)?.skipped,
    categoryRules: await previewRules(db, definition),
    steps,
    warnings: await workflowWarnings(db, settings, definition),
  };
}
