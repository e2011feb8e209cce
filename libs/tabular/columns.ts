export const MAX_COLUMNS = 500;

export interface Column {
  /** Other headers that mean this column. Case, width, spaces, `-`, `_` and `.` never matter. */
  aliases?: readonly string[];
  /** The header must have it, and a row with no value for it is rejected. */
  required?: boolean;
}

/** The wanted columns, by canonical name. */
export type Columns<Name extends string = string> = Readonly<Record<Name, Column>>;

const fold = (header: string) =>
  header
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\u200b_.*-]/g, '');

export class ColumnIndex<Name extends string> {
  readonly names: Name[];
  readonly required: Name[];
  private readonly byHeader = new Map<string, Name>();

  constructor(columns: Columns<Name>) {
    this.names = Object.keys(columns) as Name[];
    this.required = this.names.filter((name) => columns[name].required);
    for (const name of this.names) {
      for (const header of [name, ...(columns[name].aliases ?? [])]) {
        const taken = this.nameOf(header) ?? name;
        if (taken !== name) throw new Error(`The header ${header} is given to both ${taken} and ${name}.`);
        this.byHeader.set(fold(header), name);
      }
    }
  }

  nameOf(header: string): Name | undefined {
    return this.byHeader.get(fold(header));
  }
}
