import { z } from 'zod';
import { layoutDefinition } from './layouts.js';
import { shortText } from './primitives.js';
import { defineRoute } from './route.js';
import { previewSample, workflowDefinition, workflowPreview } from './workflows.js';

export const previewRoutes = {
  previewDraft: defineRoute({
    service: 'ingest',
    access: ['operate'],
    method: 'POST',
    path: '/v1/previews',
    summary: 'Render a sample event with a workflow that is not saved; the answer has version 0',
    body: z.strictObject({
      workflow: workflowDefinition,
      layouts: z
        .record(shortText, layoutDefinition)
        .default({})
        .describe('Layouts that are not saved, by key, in place of the saved ones.'),
      sample: previewSample.prefault({}),
    }),
    response: workflowPreview,
  }),
};
