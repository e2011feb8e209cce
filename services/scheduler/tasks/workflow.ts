import { TASK_REMINDER_TYPE } from '#libs/contracts/tasks';
import { workflowDefinition } from '#libs/contracts/workflows';

const title = '{{ subject.title }}';
// A task's description may be longer than a push can carry.
const due = `{% if data.dueAt %}{% assign zone = user.timezone | default: 'UTC' %}Due {{ data.dueAt | date: '%Y-%m-%d %H:%M', zone }}{% unless user.timezone %} UTC{% endunless %}{% else %}Reminder{% endif %}`;
const summary = `${due}{% if data.description %}: {{ data.description | truncate: 200 }}{% endif %}`;

export const taskWorkflow = workflowDefinition.parse({
  description: "A task's reminder: the inbox, and a push or else an email. Change or delete it freely.",
  on: TASK_REMINDER_TYPE,
  category: 'tasks',
  steps: [
    { channel: 'inbox', title, body: summary },
    {
      channel: 'push',
      title: '{{ subject.title | truncate: 200 }}',
      body: summary,
      data: { taskId: '{{ subject.id }}' },
    },
    {
      channel: 'email',
      fallbackFor: 'push',
      subject: 'Reminder: {{ subject.title | truncate: 200 }}',
      text: `${title}\n${due}\n{% if data.description %}\n{{ data.description }}\n{% endif %}`,
    },
  ],
});
