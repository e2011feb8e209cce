import { channelOf } from '#libs/channels/list';
import { authorOf, requireNoApproval } from '#libs/pipeline/drafts/approval';
import { usesEscalation } from '#libs/pipeline/workflows/escalation-rules';
import { usesLateDecisions } from '#libs/pipeline/workflows/late-rules';
import { type WorkflowDefinition, workflowRoutes } from '#libs/pipeline/workflows/routes';
import type { Saving } from '#libs/pipeline/workflows/version-columns';
import { workflowWarnings } from '#libs/pipeline/workflows/warnings';
import {
  deleteWorkflow,
  describeWorkflow,
  findWorkflow,
  listVersions,
  listWorkflows,
  saveWorkflow,
} from '#libs/pipeline/workflows/workflows';
import type { Db } from '#libs/platform/db/database';
import { found, handle, type Handler } from '#libs/platform/http/handler';
import { requireAbility } from '#libs/platform/service/abilities';
import type { Context } from '#libs/platform/service/service';
import { requireLayouts } from './content/layouts.js';
import { previewWorkflow } from './previews/preview.js';

/** Saves a workflow, once every layout that it names exists and every running process can handle its steps. */
export async function publishWorkflow(db: Db, key: string, definition: WorkflowDefinition, saving: Saving) {
  for (const step of definition.steps) {
    const ability = channelOf(step).needs?.(step);
    if (ability) await requireAbility(db, ability);
  }
  await requireLayouts(db, definition);
  if (usesEscalation(definition)) await requireAbility(db, 'escalations');
  if (usesLateDecisions(definition)) await requireAbility(db, 'late-decisions');
  return saveWorkflow(db, key, definition, saving);
}

export function workflowHandlers({ db, clock, settings }: Context): Handler[] {
  const existing = async (key: string) => found(await findWorkflow(db, key), 'workflow', key);
  return [
    handle(workflowRoutes.putWorkflow, async ({ params, body, caller }) => {
      requireNoApproval(settings, caller);
      const author = authorOf(caller).name;
      const saved = await describeWorkflow(db, await publishWorkflow(db, params.key, body, { author }));
      return { ...saved, warnings: await workflowWarnings(db, settings, body) };
    }),
    handle(workflowRoutes.getWorkflow, async ({ params }) =>
      describeWorkflow(db, await existing(params.key)),
    ),
    handle(workflowRoutes.deleteWorkflow, async ({ params: { key }, caller }) => {
      requireNoApproval(settings, caller);
      found(await deleteWorkflow(db, key), 'workflow', key);
    }),
    handle(workflowRoutes.listWorkflows, ({ query }) => listWorkflows(db, query)),
    handle(workflowRoutes.listWorkflowVersions, async ({ params: { key }, query }) => {
      const page = await listVersions(db, key, query);
      return found(page.items.length > 0 && page, 'workflow', key);
    }),
    handle(workflowRoutes.previewWorkflow, async ({ params, body, caller }) =>
      previewWorkflow(db, await existing(params.key), body, clock.now(), settings, caller),
    ),
  ];
}
