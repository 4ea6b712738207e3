// What a form needs to offer other readings of a file, whether or not this one succeeded.
import { InputError } from '../../core/errors.ts';
import { chooseSource } from '../../io/detect/coordinates/choose.ts';
import { optionsFor, swappedOptionsFor } from '../../io/detect/coordinates/source.ts';
import { fieldsOf } from '../../io/detect/fields.ts';
import type { ReadOptions } from '../../io/options.ts';
import type { TableReader } from '../../io/read/reader.ts';

const MOST_OFFERED = 1000;

export interface Choices {
  columns?: string[];
  /** Sheets, layers or the files of a zip, where there are several. */
  sheets?: string[];
  /** The parameters that name what was read. */
  taken?: Record<string, string | undefined>;
  /** The parameters that read the coordinates the other way round, if any do. */
  swapped?: Record<string, string>;
}

export class ChoiceFinder {
  private readonly sheets = new Set<string>();
  private sheet?: string;

  /** For `openTable`. It is called for a zip, and again for a workbook in it. */
  readonly onSheets = (names: string[], chosen?: string): void => {
    if (names.length < 2) return;
    for (const name of names) this.sheets.add(name);
    this.sheet = chosen ?? this.sheet;
  };

  /** `table` is undefined if the file could not be opened. */
  choices(table: TableReader | undefined, options: ReadOptions): Choices {
    const source = table && sourceOf(table, options);
    const swapped = source && swappedOptionsFor(source);
    const fields = table && fieldsOf(table).slice(0, MOST_OFFERED);
    return {
      columns: fields?.map(({ name, column }) => name || String(column + 1)),
      sheets: this.sheets.size > 0 ? [...this.sheets].slice(0, MOST_OFFERED) : undefined,
      taken: {
        sheet: this.sheet,
        ...(source && optionsFor(source)),
        axisOrder: swapped && source?.kind === 'cell' ? source.order : undefined,
      },
      swapped,
    };
  }
}

function sourceOf(table: TableReader, options: ReadOptions) {
  try {
    return chooseSource(table, options).source;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
