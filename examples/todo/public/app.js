import { signIn } from './belfry.js';
import { button, byId, element, when } from './dom.js';

const { user, call, follow } = await signIn();
const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
const fired = new Map();

const REMINDERS = {
  soon: () => [{ schedule: { at: new Date(Date.now() + 5000).toISOString() } }],
  before: () => [{ before: '1h' }],
  daily: () => [{ schedule: { every: 'day', time: '09:00', timezone } }],
  workdays: () => [{ schedule: { every: 'workday', time: '17:00', timezone } }],
  none: () => [],
};

async function change(method, id, action = '', body = undefined) {
  await call(method, `/tasks/${encodeURIComponent(id)}${action}`, body);
  await showTasks();
}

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
      open && repeats && button('Skip once', () => change('POST', id, '/skip')),
      open &&
        reminders.length > 0 &&
        button('Snooze 10 min', () => change('POST', id, '/snooze', { for: '10m' })),
      button(open ? 'Done' : 'Reopen', () => change('PATCH', id, '', { status: open ? 'done' : 'open' })),
      button('Delete', () => change('DELETE', id)),
    ),
  );
}

let loads = 0;
async function showTasks() {
  const load = ++loads;
  const { items } = await call('GET', '/tasks?limit=500');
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
      button('Dismiss', () => call('POST', '/inbox/archive', { ids: [id] })),
    ),
  );

function showReminders() {
  const latestFirst = [...fired.values()].sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  byId('reminders').replaceChildren(...latestFirst.map(reminderRow));
}

async function load() {
  const { items, seq } = await call('GET', '/inbox?category=tasks');
  fired.clear();
  for (const item of items) fired.set(item.id, item);
  showReminders();
  await showTasks();
  return seq;
}

follow(load, {
  item(item) {
    if (item.category !== 'tasks') return;
    fired.set(item.id, item);
    showReminders();
    showTasks();
  },
  removed({ id }) {
    fired.delete(id);
    showReminders();
  },
  unread: ({ byCategory }) => (byId('unread').textContent = byCategory.tasks ?? ''),
});

byId('owner').textContent = `${user.name}'s tasks`;
byId('add').onsubmit = async (event) => {
  event.preventDefault();
  const { task, due, priority, reminder } = Object.fromEntries(new FormData(event.target));
  const dueAt = due ? new Date(due).toISOString() : null;
  await call('POST', '/tasks', { title: task, priority, dueAt, reminders: REMINDERS[reminder]() });
  event.target.reset();
  await showTasks();
};
