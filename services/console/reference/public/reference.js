const search = document.querySelector('input');
const sections = [...document.querySelectorAll('section')];
const linkTo = (section) => document.querySelector(`nav a[href="#${section.id}"]`);

/** Headings are searched first, so that a route is not lost among all those that mention it. */
function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const entries = [...document.querySelectorAll('details, #errors')];
  const matching = (textOf) =>
    entries.filter((entry) => words.every((word) => textOf(entry).toLowerCase().includes(word)));
  const byHeading = matching((entry) =>
    [entry.id, ...[...entry.querySelectorAll('summary, p[id]')].map((part) => part.textContent)].join(' '),
  );
  const shown = byHeading.length > 0 ? byHeading : matching((entry) => entry.textContent);
  for (const entry of entries) entry.hidden = !shown.includes(entry);
  for (const section of sections) {
    section.hidden = words.length > 0 && !shown.some((entry) => section.contains(entry));
    linkTo(section).hidden = section.hidden;
  }
  document.querySelector('#nothing-found').hidden = shown.length > 0;
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.closest('[hidden]')) {
    search.value = '';
    filter();
  }
  const entry = target?.closest('details');
  if (entry) entry.open = true;
  (entry ?? target)?.scrollIntoView();
}

function markCurrentSection() {
  const current = sections.findLast(
    (section) => !section.hidden && section.getBoundingClientRect().top < innerHeight / 4,
  );
  for (const section of sections) linkTo(section).ariaCurrent = section === current ? 'true' : null;
}

async function copy(button) {
  await navigator.clipboard.writeText(button.closest('figure').querySelector('pre').textContent);
  button.textContent = 'Copied';
  setTimeout(() => (button.textContent = 'Copy'), 1500);
}

search.addEventListener('input', () => {
  filter();
  scrollTo(0, 0);
});
addEventListener('hashchange', reveal);
addEventListener('scroll', markCurrentSection);
addEventListener('click', ({ target }) => {
  if (target.matches('figure button')) copy(target);
  // Following the link to the present address fires no `hashchange`.
  else if (target.hash && target.hash === location.hash) reveal();
});
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === search) return;
  event.preventDefault();
  search.focus();
});
// Browsers give the clipboard only to secure pages.
for (const button of document.querySelectorAll('figure button')) button.hidden = !navigator.clipboard;
reveal();
markCurrentSection();
