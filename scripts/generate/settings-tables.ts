// The manual's pages are written by hand, apart from the table that follows each comment such as this:
//
//   <!-- Written by `npm run generate`: providers.smtp.oauth* -->
//
// A setting goes into the one table whose pattern matches the most of its path.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { PROJECT_ROOT } from '#libs/testing/stack';
import { allSettings, type Setting } from './settings.js';

type Page = [path: string, text: string];

const TABLE = /^(<!-- Written by `npm run generate`: (\S+)\* -->\n)(?:\n(?:\|.*\n)+)?/gm;
const FOLDERS = ['docs/reference', 'docs/running'];

const code = (text = '') => text && `\`${text}\``;

function defaultOf({ isRequired, default: value = '' }: Setting): string {
  if (isRequired) return 'Required';
  if (typeof value === 'string') return code(value);
  return code(stringify(value, { collectionStyle: 'flow' }).replace(/^\W*$|\n$/g, ''));
}

/** A description's links start at the root of the repository. */
const linkedFrom = (page: string, text: string) =>
  text.replace(/(?<=\]\()docs\/[^)#]+(#?)/g, (link, hash: string) =>
    link === `${page}#` ? hash : posix.relative(posix.dirname(page), link),
  );

function tableOf(page: string, prefix: string, settings: Setting[]): string {
  if (settings.length === 0) throw new Error(`${page} has a table for ${prefix}*, which matches no setting.`);
  const columns = [
    [
      /^(variables|proxy)\./.test(prefix) ? 'Variable' : 'Setting',
      ...settings.map(({ path }) => code(path.slice(prefix.lastIndexOf('.') + 1))),
    ],
    ['Variable', ...settings.map(({ variable }) => code(variable))],
    ['Default', ...settings.map(defaultOf)],
    ['Meaning', ...settings.map(({ meaning }) => linkedFrom(page, meaning).replace(/\.$/, ''))],
  ].filter(([, ...cells]) => cells.some(Boolean));
  const line = (cells: (string | undefined)[]) => `| ${cells.join(' | ')} |\n`;
  const row = (index: number) => line(columns.map((cells) => cells[index]?.replaceAll('|', '\\|')));
  return [row(0), line(columns.map(() => '---')), ...settings.map((_, index) => row(index + 1))].join('');
}

/** Those of the pages that have tables of settings, with the tables brought up to date. */
export function withTables(pages: Page[], settings: Setting[]): Page[] {
  const prefixesIn = ([, text]: Page) => [...text.matchAll(TABLE)].map(([, , prefix = '']) => prefix);
  const prefixes = pages.flatMap(prefixesIn).sort((a, b) => b.length - a.length);
  const prefixOf = ({ path }: Setting) => prefixes.find((prefix) => path.startsWith(prefix));
  const unlisted = settings.filter((setting) => !prefixOf(setting)).map(({ path }) => path);
  if (unlisted.length > 0)
    throw new Error(`No page has a table for ${unlisted.join(', ')}. See docs/contributing/releasing.md.`);
  return pages
    .filter((page) => prefixesIn(page).length > 0)
    .map(([path, text]) => [
      path,
      text.replace(TABLE, (_, comment: string, prefix: string) => {
        const own = settings.filter((setting) => prefixOf(setting) === prefix);
        return `${comment}\n${tableOf(path, prefix, own)}`;
      }),
    ]);
}

export async function pagesWithSettings(): Promise<Page[]> {
  const pages = FOLDERS.flatMap((folder) =>
    readdirSync(join(PROJECT_ROOT, folder)).map((name) => `${folder}/${name}`),
  )
    .filter((path) => path.endsWith('.md'))
    .map((path): Page => [path, readFileSync(join(PROJECT_ROOT, path), 'utf8')]);
  const style = { ...(await resolveConfig(join(PROJECT_ROOT, 'README.md'))), parser: 'markdown' };
  return Promise.all(
    withTables(pages, await allSettings()).map(async ([path, text]): Promise<Page> => [
      path,
      await format(text, style),
    ]),
  );
}
