import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import type { Layout } from '#libs/channels/common/layout';
import { eventIds } from '#libs/pipeline/events/routes';
import { workflowErrors } from '#libs/pipeline/workflows/checks';
import { previewRoutes, type TestProgress } from '#libs/pipeline/workflows/preview-routes';
import type { WorkflowDefinition } from '#libs/pipeline/workflows/routes';
import { layoutErrors } from '#libs/pipeline/workflows/step-layouts';
import { DRAFT_TEST } from '#libs/pipeline/workflows/test-versions';
import { type FieldError, invalidInput, Problem } from '#libs/platform/contracts/problem';
import { found, handle, type Handler } from '#libs/platform/http/handler';
import { identityOf } from '#libs/platform/http/identity';
import type { Context } from '#libs/platform/service/service';
import { previewWorkflow } from './preview.js';
import { testDraft } from './draft-test.js';
import { recentEvents } from './recent-events.js';

const TESTS_A_MINUTE = 20;

const under = (parent: string, errors: FieldError[]) =>
  errors.map(({ path, message }) => ({ path: `${parent}.${path}`, message }));

function requireValid({
  workflow,
  layouts,
}: {
  workflow: WorkflowDefinition;
  layouts: Record<string, Layout>;
}) {
  const errors = [
    ...under('workflow', workflowErrors(workflow)),
    ...Object.entries(layouts).flatMap(([key, layout]) => under(`layouts.${key}`, layoutErrors(layout))),
  ];
  if (errors.length > 0) throw invalidInput(errors);
}

/** The routes with which a workflow or a layout is tried before it is saved. */
export function previewHandlers(context: Context): Handler[] {
  const { db, clock, settings } = context;
  const testsBy = new LRUCache<string, { count: number }>({ max: 1000, ttl: 60_000 });

  function countTest(caller: string): void {
    const tests = testsBy.get(caller) ?? { count: 0 };
    if (tests.count === 0) testsBy.set(caller, tests);
    if (++tests.count <= TESTS_A_MINUTE) return;
    const wait = Math.ceil(testsBy.getRemainingTTL(caller) / 1000);
    throw new Problem(429, 'rate_limited', `You may send ${TESTS_A_MINUTE} tests a minute.`, [], wait);
  }

  return [
    handle(previewRoutes.previewDraft, ({ body, caller }) => {
      requireValid(body);
      const draft = { key: 'draft', version: 0, definition: body.workflow, layouts: body.layouts };
      return previewWorkflow(db, draft, body.sample, clock.now(), settings, caller);
    }),
    handle(previewRoutes.listSampleEvents, async ({ query, caller }) => ({
      items: await recentEvents(await context.readingDb(), query.on, caller),
    })),
    handle(previewRoutes.testDraft, ({ body, caller, traceId }) => {
      requireValid(body);
      countTest(identityOf(caller)?.id ?? '');
      return testDraft(context, body, caller, traceId);
    }),
    handle(previewRoutes.getDraftTest, async ({ params: { id } }) => {
      // A provider's own words are left out, because they may quote the address of another person's test.
      const deliveries = await db.query<TestProgress['deliveries'][number]>(sql`
        select step, state, reason, provider from deliveries
        where event_id = ${id} and workflow = ${DRAFT_TEST} order by id`);
      return found(deliveries.length > 0 && { deliveries }, 'test', eventIds.format(id));
    }),
  ];
}
