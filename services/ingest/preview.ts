import type { z } from 'zod';
import type { EventFacts } from '#libs/channels/channel';
import { composeStep } from '#libs/channels/compose';
import { Problem } from '#libs/contracts/problem';
import { type previewSample, stepId, type WorkflowPreview } from '#libs/contracts/workflows';
import type { Db } from '#libs/db/database';
import { refusalBy } from '#libs/deliveries/planning';
import { TemplateError } from '#libs/templates/render';
import { loadProfiles, personOf, splitRecipient } from '#libs/users/people';
import { handlesType } from '#libs/workflows/catalogue';
import type { WorkflowVersion } from '#libs/workflows/workflows';
import { recipientsFor } from './recipients.js';

/** Renders every step with the code that sends. It writes nothing, not even a bare user. */
export async function previewWorkflow(
  db: Db,
  { key, version, definition }: WorkflowVersion,
  sample: z.output<typeof previewSample>,
  now: number,
): Promise<WorkflowPreview> {
  const payload = {
    actor: sample.actor ?? undefined,
    subject: sample.subject ?? undefined,
    data: sample.data ?? undefined,
  };
  const type = sample.type ?? [definition.on].flat()[0] ?? '';
  const event: EventFacts = {
    id: 'evt_preview',
    type,
    source: sample.source ?? null,
    createdAt: new Date(now).toISOString(),
    ...payload,
  };

  const recipients = recipientsFor(sample.recipients, payload, definition);
  if (recipients instanceof Problem) throw recipients;
  const { userId, profile } = splitRecipient(recipients[0] ?? {});
  const stored = userId === undefined ? undefined : (await loadProfiles(db, [userId])).get(userId);
  const person = personOf(userId, stored, profile);

  const steps = definition.steps.map((step) => {
    const heading = {
      id: stepId(step),
      channel: step.channel,
      matches: !refusalBy(step.when, event, person),
    };
    try {
      return {
        ...heading,
        content: { ...composeStep(step, event, person, sample.secrets ?? undefined) },
        error: null,
      };
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      return { ...heading, content: null, error: error.message };
    }
  });
  return {
    workflow: key,
    version,
    matches: handlesType(definition, type) && !refusalBy(definition.when, event, person),
    steps,
  };
}
