import type { z } from 'zod';
import type { EventFacts } from '#libs/channels/common/channel';
import type { EventPayload } from '#libs/channels/common/event-payload';
import { channelOf, type Step } from '#libs/channels/list';
import { storeDeliveries } from '#libs/pipeline/deliveries/new-deliveries';
import { planDeliveries } from '#libs/pipeline/deliveries/planning';
import { loadTargets } from '#libs/pipeline/deliveries/targets';
import { factsOf } from '#libs/pipeline/events/event-facts';
import { insertEvents } from '#libs/pipeline/events/event-writer';
import { eventIds, type Recipient } from '#libs/pipeline/events/routes';
import { markRouted, storeSecrets } from '#libs/pipeline/events/secrets';
import { loadTenantsOf } from '#libs/pipeline/events/tenant-hook';
import { loadProfiles, splitRecipient } from '#libs/pipeline/users/people';
import { workflowOf } from '#libs/pipeline/workflows/catalogue';
import { digestOfOne } from '#libs/pipeline/workflows/digest-facts';
import type { DraftTest, previewRoutes } from '#libs/pipeline/workflows/preview-routes';
import type { WorkflowDefinition } from '#libs/pipeline/workflows/routes';
import { DRAFT_TEST, storeTestVersion } from '#libs/pipeline/workflows/test-versions';
import { invalidField } from '#libs/platform/contracts/problem';
import { type Caller, requireScope } from '#libs/platform/http/authenticator';
import { only } from '#libs/platform/runtime/collections';
import type { Context } from '#libs/platform/service/service';
import { previewWorkflow } from './preview.js';
import { RENDERED, stepForTest, whyNotSent } from './test-steps.js';

type TestRequest = z.output<typeof previewRoutes.testDraft.body>;

/** Only a caller who may message anybody can say where a test goes. The sample's own recipients never get it. */
async function recipientOf({ db }: Context, { to, sample }: TestRequest, caller: Caller): Promise<Recipient> {
  if (to !== undefined) requireScope(caller, ['publish']);
  const own = caller.operator && { name: caller.operator.name, email: caller.operator.email };
  const given = to ?? own;
  if (given === undefined) throw invalidField('to', 'is required, because a key has no address of its own');
  const { userId, profile } = splitRecipient(given);
  const { name, attributes, timezone } = splitRecipient(sample.recipients?.[0] ?? {}).profile ?? {};
  const language = sample.locale && { locale: sample.locale };
  if (userId === undefined) return { name, attributes, timezone, ...profile, ...language };
  if (!(await loadProfiles(db, [userId])).has(userId))
    throw invalidField('to', `there is no user "${userId}"`);
  return { id: userId, ...profile, ...language };
}

/** What the templates of steps that are rendered again when they are sent must find in the event. */
function payloadFor(steps: Step[], { sample }: TestRequest, now: number): EventPayload {
  const { type = '', actor, subject, data, variables, fetched } = sample;
  const payload = {
    actor: actor ?? undefined,
    subject: subject ?? undefined,
    data,
    variables: { ...variables, ...fetched },
  };
  const event: EventFacts = {
    id: 'evt_preview',
    type,
    source: null,
    createdAt: new Date(now).toISOString(),
    ...payload,
  };
  return steps.some(({ digest }) => digest)
    ? { ...payload, variables: digestOfOne(event).variables }
    : payload;
}

/** Renders a draft for the caller, and hands the steps that can reach them to the pipeline. */
export async function testDraft(
  context: Context,
  request: TestRequest,
  caller: Caller,
  traceId: string,
): Promise<DraftTest> {
  const { db, clock, settings, vault } = context;
  const { workflow, layouts, sample } = request;
  const recipient = await recipientOf(context, request, caller);
  const target = only((await loadTargets(db, [[recipient]], true))([recipient]));
  const tenantFacts = (await loadTenantsOf(db, [sample])).get(sample.tenant ?? '');

  const steps = workflow.steps.map(({ to: _to, fallbackFor: _fallbackFor, ...step }) => step);
  // Somebody who is no stored user borrows the sample's id, for the links that have it.
  const { userId: id } = splitRecipient(sample.recipients?.[0] ?? {});
  const reader = typeof recipient === 'string' ? recipient : { id, ...recipient };
  const preview = await previewWorkflow(
    db,
    { key: 'draft', version: 0, definition: { ...workflow, steps }, layouts },
    { ...sample, recipients: [reader], attachments: undefined },
    clock.now(),
    settings,
    caller,
  );
  const results = steps.flatMap((step, index) => {
    const shown = preview.steps[index];
    return shown ? { step, shown, notSent: whyNotSent(step, shown, target) } : [];
  });
  const answer = results.map(({ shown: { id, channel, content, error }, notSent }) => ({
    id,
    channel,
    content,
    error,
    notSent,
  }));
  const sent = results.filter(({ notSent }) => !notSent);
  if (sent.length === 0) return { id: null, steps: answer };

  const definition: WorkflowDefinition = {
    on: DRAFT_TEST,
    category: DRAFT_TEST,
    priority: 'high',
    steps: sent.map(({ step, shown }, index) => stepForTest(step, shown, index)),
  };
  // The sample may be a real event, so it is copied only if a step needs it.
  const templated = sent.map(({ step }) => step).filter((step) => !('testFields' in channelOf(step)));
  const usesSample = templated.length > 0;
  const own = usesSample ? payloadFor(templated, request, clock.now()) : {};
  const rendered = sent.map(({ step, shown }) => (templated.includes(step) ? null : shown.content));
  const event = {
    type: (usesSample && sample.type) || DRAFT_TEST,
    source: DRAFT_TEST,
    cancelKey: DRAFT_TEST,
    tenant: (usesSample && tenantFacts?.id) || null,
    traceId,
    recipients: [recipient],
    secrets: usesSample ? sample.secrets : undefined,
    payload: { ...own, variables: { ...own.variables, [RENDERED]: rendered } },
  };
  const eventId = await db.transaction(async (tx) => {
    const version = await storeTestVersion(tx, definition);
    const { ids, createdAt } = await insertEvents(tx, [event]);
    const eventId = only(ids);
    if (event.secrets) await storeSecrets(tx, vault, [[eventId, event.secrets]]);
    const facts = factsOf(eventId, { ...event, createdAt }, await loadTenantsOf(tx, [event]));
    const routing = {
      eventId,
      event: facts,
      expiresAt: undefined,
      workflow: workflowOf(DRAFT_TEST, version, definition),
    };
    await storeDeliveries(tx, planDeliveries(routing, [target], clock.now()));
    if (event.secrets) await markRouted(tx, [eventId]);
    return eventId;
  });
  return { id: eventIds.format(eventId), steps: answer };
}
