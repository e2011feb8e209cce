import { type ImportReport, MAX_LISTED_REJECTIONS } from '#libs/contracts/imports';
import type { Rejection } from './rows.js';

const MAX_MESSAGE_CHARS = 500;

/** Counts an import's outcomes in bounded memory. Rejections may come in any order. */
export class ImportTally {
  private imported = 0;
  private rejectedCount = 0;
  private readonly rejected: Rejection[] = [];

  accept(count: number): void {
    this.imported += count;
  }

  reject(rejections: Rejection | readonly Rejection[]): void {
    for (const { line, message } of [rejections].flat()) {
      this.rejectedCount += 1;
      const place = this.rejected.findLastIndex((listed) => listed.line <= line) + 1;
      if (place >= MAX_LISTED_REJECTIONS) continue;
      this.rejected.splice(place, 0, { line, message: message.slice(0, MAX_MESSAGE_CHARS).toWellFormed() });
      if (this.rejected.length > MAX_LISTED_REJECTIONS) this.rejected.pop();
    }
  }

  report(): ImportReport {
    return { imported: this.imported, rejected: [...this.rejected], rejectedCount: this.rejectedCount };
  }
}
