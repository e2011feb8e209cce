import { InboxStore } from '/belfry/index.js';
import { button, byId, element, when } from './dom.js';
import { signIn } from './session.js';

const { user, me } = await signIn();
const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
const fired = new InboxStore(me, { category: 'tasks' });

const REMINDERS = {
  soon: () => [{ schedule: { at: new Date(Date.now() + 5000).toISOString() } }],
  before: () => [{ before: '1h' }],
  daily: () => [{ schedule: { every: 'day', time: '09:00', timezone } }],
  workdays: () => [{ schedule: { every: 'workday', time: '17:00', timezone } }],
  none: () => [],
};

const action = (label, change) => button(label, () => change().then(showTasks));

function taskRow({ id, title, priority, status, dueAt, nextFireAt, reminders }) {
  const open = status === 'open';
  const facts = [
    priority !== 'normal' && `${priority} priority`,
    dueAt && `due ${when(dueAt)}`,
    nextFireAt ? `reminds ${when(nextFireAt)}` : 'no reminder to come',
  ];
  const repeats = reminders.some(({ schedule }) => schedule?.every);
  return element(
    'li',
    { className: open ? '' : 'done' },
    element('strong', {}, title),
    element(
      'div',
      { className: 'row' },
      element('small', {}, facts.filter(Boolean).join(' · ')),
      open && repeats && action('Skip once', () => me.skipTask(id)),
      open && reminders.length > 0 && action('Snooze 10 min', () => me.snoozeTask(id, { for: '10m' })),
      action(open ? 'Done' : 'Reopen', () => me.patchTask(id, { status: open ? 'done' : 'open' })),
      action('Delete', () => me.deleteTask(id)),
    ),
  );
}

let loads = 0;
async function showTasks() {
  const load = ++loads;
  const { items } = await me.listTasks({ limit: 500 });
  // Answers can overtake one another.
  if (load === loads) byId('tasks').replaceChildren(...items.map(taskRow));
}

const reminderRow = ({ id, title, body, createdAt, readAt }) =>
  element(
    'li',
    { className: readAt ? '' : 'unread' },
    element('strong', {}, title),
    body && element('p', {}, body),
    element(
      'div',
      { className: 'row' },
      element('small', {}, when(createdAt)),
      button('Dismiss', () => fired.archive(id)),
    ),
  );

fired.subscribe(({ items, unread }) => {
  byId('reminders').replaceChildren(...items.map(reminderRow));
  byId('unread').textContent = unread.byCategory.tasks ?? '';
  // A reminder that has fired has a new next time.
  showTasks();
});

byId('owner').textContent = `${user.name}'s tasks`;
byId('add').onsubmit = async (event) => {
  event.preventDefault();
  const { task, due, priority, reminder } = Object.fromEntries(new FormData(event.target));
  const dueAt = due ? new Date(due) : null;
  await me.createTask({ title: task, priority, dueAt, reminders: REMINDERS[reminder]() });
  event.target.reset();
  await showTasks();
};
