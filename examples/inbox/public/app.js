import { backend, signIn } from './belfry.js';
import { button, byId, element, link, when } from './dom.js';

const { user, users, call, follow } = await signIn(new URLSearchParams(location.search).get('user'));
const peer = users.find(({ id }) => id !== user.id);
const chatPath = `/chats/${encodeURIComponent(peer.id)}`;

// Nothing below changes these after a click: the stream does, in this tab as in every other.
const items = new Map();
const messages = new Map();
let chat = { unread: 0 };
let olderCursor = null;

function itemRow({ id, title, body, url, updatedAt, readAt }) {
  const mark = (how) => () => call('POST', `/inbox/${how}`, { ids: [id] });
  return element(
    'li',
    { className: readAt ? '' : 'unread' },
    element('strong', {}, link(url, title)),
    body && element('p', {}, body),
    element(
      'div',
      { className: 'row' },
      element('small', {}, when(updatedAt)),
      readAt ? button('Unread', mark('unread')) : button('Read', mark('read')),
      button('Archive', mark('archive')),
    ),
  );
}

function showItems() {
  const latestFirst = [...items.values()].sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
  for (const kind of ['activity', 'notice'])
    byId(kind).replaceChildren(...latestFirst.filter((item) => item.kind === kind).map(itemRow));
  byId('older').hidden = olderCursor === null;
}

function messageRow({ id, senderId, body, createdAt, readAt, recalledAt }) {
  const mine = senderId === user.id;
  const path = `${chatPath}/messages/${id}`;
  const unread = !mine && !readAt && !recalledAt;
  return element(
    'li',
    { className: mine ? 'mine' : unread ? 'unread' : '' },
    element('p', {}, recalledAt ? element('em', {}, 'Recalled') : body),
    element(
      'div',
      { className: 'row' },
      element('small', {}, when(createdAt), mine && readAt && ' · Seen'),
      unread && button('Read', () => call('POST', `${chatPath}/read`, { upTo: id })),
      mine && !recalledAt && button('Recall', () => call('POST', `${path}/recall`)),
      button('Delete', () => call('DELETE', path)),
    ),
  );
}

function showChat() {
  const inOrder = [...messages.values()].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  // A receipt names one message, and stands for all that the same person sent before it.
  for (const upTo of [chat.readUpTo, chat.peerReadUpTo]) {
    const last = inOrder.findIndex(({ id }) => id === upTo);
    for (const message of inOrder.slice(0, last + 1))
      if (message.senderId === inOrder[last].senderId) message.readAt ??= new Date().toISOString();
  }
  byId('chat').replaceChildren(...inOrder.filter(({ deleted }) => !deleted).map(messageRow));
}

function addPage(page) {
  for (const item of page.items) if (!items.has(item.id)) items.set(item.id, item);
  olderCursor = page.nextCursor;
  showItems();
}

async function load() {
  // The inbox comes first, so that whatever happens while the chat loads is after its seq.
  const page = await call('GET', '/inbox');
  const history = await call('GET', `${chatPath}/messages`);
  items.clear();
  messages.clear();
  addPage(page);
  for (const message of history.items) messages.set(message.id, message);
  showChat();
  return page.seq;
}

follow(load, {
  item(item) {
    items.set(item.id, item);
    showItems();
  },
  removed({ id }) {
    items.delete(id);
    showItems();
  },
  chat(change) {
    if (change.chat.peerId !== peer.id) return;
    chat = change.chat;
    if (change.message) messages.set(change.message.id, change.message);
    // Kept out of sight, as a receipt may still name it.
    if (messages.has(change.deletedId)) messages.get(change.deletedId).deleted = true;
    showChat();
  },
  unread(counts) {
    for (const part of ['total', 'activity', 'notice', 'chat'])
      byId(`unread-${part}`).textContent = counts[part] || '';
    document.title = counts.total ? `(${counts.total}) Messages` : 'Messages';
  },
});

byId('owner').textContent = `${user.name}'s messages`;
byId('peer').textContent = `Chat with ${peer.name}`;
Object.assign(byId('switch'), { href: `?user=${peer.id}`, textContent: `Open as ${peer.name}` });
byId('older').onclick = async () => addPage(await call('GET', `/inbox?cursor=${olderCursor}`));
byId('read-all').onclick = () =>
  Promise.all([
    call('POST', '/inbox/read', { all: true }),
    messages.size > 0 && call('POST', `${chatPath}/read`),
  ]);
byId('compose').onsubmit = async (event) => {
  event.preventDefault();
  const input = byId('message');
  const body = input.value;
  input.value = '';
  await call('POST', `${chatPath}/messages`, { body, clientId: crypto.randomUUID() }).catch((error) => {
    input.value = body;
    throw error;
  });
};
byId('triggers').onclick = ({ target: { dataset } }) =>
  dataset.action &&
  backend(dataset.action, { userId: user.id, text: byId('text').value, count: Number(dataset.count ?? 1) });
