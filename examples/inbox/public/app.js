import { InboxStore } from '/belfry/index.js';
import { button, byId, element, link, when } from './dom.js';
import { backend, signIn } from './session.js';

const { user, users, me } = await signIn(new URLSearchParams(location.search).get('user'));
const peer = users.find(({ id }) => id !== user.id);

// No click changes the page: the stream does, in this tab as in every other.
const inbox = new InboxStore(me, { onLoad: loadChat, onChat: changeChat });
const messages = new Map();
let chat = {};

function itemRow({ id, title, body, url, updatedAt, readAt }) {
  return element(
    'li',
    { className: readAt ? '' : 'unread' },
    element('strong', {}, link(url, title)),
    body && element('p', {}, body),
    element(
      'div',
      { className: 'row' },
      element('small', {}, when(updatedAt)),
      readAt ? button('Unread', () => inbox.markUnread(id)) : button('Read', () => inbox.markRead(id)),
      button('Archive', () => inbox.archive(id)),
    ),
  );
}

function showInbox({ items, unread, hasMore, status }) {
  for (const kind of ['activity', 'notice'])
    byId(kind).replaceChildren(...items.filter((item) => item.kind === kind).map(itemRow));
  for (const part of ['total', 'activity', 'notice', 'chat'])
    byId(`unread-${part}`).textContent = unread[part] || '';
  document.title = unread.total ? `(${unread.total}) Messages` : 'Messages';
  byId('older').hidden = !hasMore;
  byId('offline').hidden = status !== 'reconnecting';
}

function messageRow({ id, senderId, body, createdAt, readAt, recalledAt }) {
  const mine = senderId === user.id;
  const unread = !mine && !readAt && !recalledAt;
  return element(
    'li',
    { className: mine ? 'mine' : unread ? 'unread' : '' },
    element('p', {}, recalledAt ? element('em', {}, 'Recalled') : body),
    element(
      'div',
      { className: 'row' },
      element('small', {}, when(createdAt), mine && readAt && ' · Seen'),
      unread && button('Read', () => me.markChatRead(peer.id, { upTo: id })),
      mine && !recalledAt && button('Recall', () => me.recallChatMessage(peer.id, id)),
      button('Delete', () => me.deleteChatMessage(peer.id, id)),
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

async function loadChat() {
  const history = await me.listChatMessages(peer.id);
  messages.clear();
  for (const message of history.items) messages.set(message.id, message);
  showChat();
}

function changeChat(change) {
  if (change.chat.peerId !== peer.id) return;
  chat = change.chat;
  if (change.message) messages.set(change.message.id, change.message);
  // Kept out of sight, as a receipt may still name it.
  if (messages.has(change.deletedId)) messages.get(change.deletedId).deleted = true;
  showChat();
}

inbox.subscribe(showInbox);
byId('owner').textContent = `${user.name}'s messages`;
byId('peer').textContent = `Chat with ${peer.name}`;
Object.assign(byId('switch'), { href: `?user=${peer.id}`, textContent: `Open as ${peer.name}` });
byId('older').onclick = inbox.loadMore;
byId('read-all').onclick = () =>
  Promise.all([inbox.markAllRead(), messages.size > 0 && me.markChatRead(peer.id)]);
byId('compose').onsubmit = async (event) => {
  event.preventDefault();
  const input = byId('message');
  const body = input.value;
  input.value = '';
  await me.sendChatMessage(peer.id, { body }).catch((error) => {
    input.value = body;
    throw error;
  });
};
byId('triggers').onclick = ({ target: { dataset } }) =>
  dataset.action &&
  backend(dataset.action, { userId: user.id, text: byId('text').value, count: Number(dataset.count ?? 1) });
