import type { WebhookContent } from './webhook.js';

/** JSON that is text already, and too large to be worth parsing only to write it out again. */
export class ReadyJson {
  constructor(readonly text: string) {}

  toJSON(): unknown {
    return JSON.parse(this.text);
  }
}

export function webhookBody(content: WebhookContent): string {
  const { type, timestamp, data } = content;
  if (!(data instanceof ReadyJson)) return JSON.stringify(content);
  return `${JSON.stringify({ type, timestamp }).slice(0, -1)},"data":${data.text}}`;
}
