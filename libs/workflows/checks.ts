import { brokenTemplates } from '#libs/channels/compose';
import type { FieldError } from '#libs/contracts/problem';
import type { WorkflowDefinition } from '#libs/contracts/workflows';
import { checkCondition, TemplateError } from '#libs/templates/render';

function brokenCondition(condition: string | undefined): FieldError[] {
  try {
    if (condition !== undefined) checkCondition(condition);
    return [];
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return [{ path: 'when', message: error.message }];
  }
}

/** What is wrong with a workflow that its schema cannot see. */
export function workflowErrors({ when, steps }: WorkflowDefinition): FieldError[] {
  const inSteps = steps.flatMap((step, index) =>
    [...brokenCondition(step.when), ...brokenTemplates(step)].map(({ path, message }) => ({
      path: `steps.${index}.${path}`,
      message,
    })),
  );
  return [...brokenCondition(when), ...inSteps];
}
