import { type Context, type Emitter, LiquidError, type Template, Tokenizer, toValueSync } from 'liquidjs';
import { LRUCache } from 'lru-cache';
import { engines, type Format, printable } from './engines.js';
import { BoundedContext, checkOutputLength } from './limits.js';
import { isChinese } from './locales.js';

export type Variables = Record<string, unknown>;

/** Whose language and zone dates and names are written in. */
export interface Reader {
  locale?: string | undefined;
  timezone?: string | undefined;
}

/** A template that cannot be parsed or rendered. The message gives the cause and the line. */
export class TemplateError extends Error {}

/** Stops as soon as the output is too long, and not after all of it has been made. */
class BoundedOutput implements Emitter {
  buffer = '';

  write(value: unknown): void {
    this.buffer += printable(value);
    checkOutputLength(this.buffer.length);
  }
}

function explained(error: unknown): TemplateError {
  const message =
    error instanceof LiquidError
      ? error.message.replace(/, line:(\d+), col:\d+$/, ' (line $1)')
      : String(error);
  return new TemplateError(message.slice(0, 500).toWellFormed());
}

const parsedCache = () =>
  new LRUCache<string, Template[]>({
    maxSize: 8_000_000,
    sizeCalculation: (_, source) => source.length + 200,
  });
const parsed = { text: parsedCache(), html: parsedCache() };

export function parseTemplate(source: string, format: Format): Template[] {
  let templates = parsed[format].get(source);
  if (!templates) {
    try {
      templates = engines[format].parse(source);
    } catch (error) {
      throw explained(error);
    }
    parsed[format].set(source, templates);
  }
  return templates;
}

const readersOptions = new LRUCache<string, Context['opts']>({ max: 2000 });

function usableLocale(tag: string): string | undefined {
  try {
    return Intl.DateTimeFormat.supportedLocalesOf(tag)[0];
  } catch {
    return undefined;
  }
}

function optionsFor(format: Format, { locale, timezone }: Reader): Context['opts'] {
  const { options } = engines[format];
  if (locale === undefined && timezone === undefined) return options;
  const key = `${format} ${locale} ${timezone}`;
  let own = readersOptions.get(key);
  if (!own) {
    own = {
      ...options,
      locale: (locale && usableLocale(locale)) ?? options.locale,
      timezoneOffset: timezone ?? options.timezoneOffset,
      dateFormat: isChinese(locale) ? '%Y年%-m月%-d日 %H:%M' : options.dateFormat,
    };
    readersOptions.set(key, own);
  }
  return own;
}

export function renderTemplate(
  source: string,
  format: Format,
  variables: Variables,
  reader: Reader = variables.user ?? {},
): string {
  const engine = engines[format];
  const templates = parseTemplate(source, format);
  const output = new BoundedOutput();
  try {
    // Liquid's counters write to the top scope, which is shared between a step's fields: hence the copy.
    const context = new BoundedContext(engine, { ...variables }, optionsFor(format, reader));
    toValueSync(engine.renderer.renderTemplates(templates, context, output));
  } catch (error) {
    throw explained(error);
  }
  // A filter such as `truncate` can cut an emoji in half, and `url_decode` can make a NUL.
  return output.buffer.toWellFormed().replaceAll('\0', '');
}

const asTemplate = (condition: string) => `{% if ${condition} %}1{% endif %}`;

export const conditionHolds = (condition: string, variables: Variables) =>
  renderTemplate(asTemplate(condition), 'text', variables) === '1';

/** Liquid ignores what it cannot read in a condition, which would make `a = 1` or `a && b` quietly mean `a`. */
export function checkCondition(condition: string): void {
  const tokenizer = new Tokenizer(condition);
  let parts: string[];
  try {
    parts = [...tokenizer.readExpressionTokens()].map((token) => token.getText());
  } catch (error) {
    throw explained(error);
  }
  const rest = tokenizer.remaining().trim();
  if (rest && !rest.startsWith('|')) {
    throw new TemplateError(
      `cannot read "${rest}"; the operators are ==, !=, <, >, <=, >=, contains, and, or, not`,
    );
  }
  const shape = parts.map((part) =>
    part === 'not' ? '' : Object.hasOwn(engines.text.options.operators, part) ? 'o' : 'v',
  );
  if (!/^v(ov)*$/.test(shape.join('')))
    throw new TemplateError('needs a value on each side of every operator, and an operator between values');
  conditionHolds(condition, {});
}
