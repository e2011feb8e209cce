/** Builds an element. A string among the children becomes a text node, so users' text is never read as markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const byId = (id) => document.getElementById(id);
export const button = (label, onclick) => element('button', { type: 'button', onclick }, label);
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

/** A link's address comes from an event, and may be `javascript:`. */
export const link = (url, text) =>
  /^https?:\/\//i.test(url ?? '')
    ? element('a', { href: url, target: '_blank', rel: 'noreferrer' }, text)
    : text;

const complain = (error) => (byId('problem').textContent = error.message);
addEventListener('error', complain);
addEventListener('unhandledrejection', ({ reason }) => complain(reason));
addEventListener('click', () => (byId('problem').textContent = ''), true);
