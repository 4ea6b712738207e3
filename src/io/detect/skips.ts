import { InputError } from '../../core/errors.ts';
import { msg, option, setting } from '../../core/message.ts';
import type { TableReader } from '../read/reader.ts';
import { axisName } from './coordinates/names.ts';
import {
  BOTH_COLUMNS,
  isEmptyFault,
  NOT_DEGREES,
  nameSource,
  SWAPPED,
  swappedOptionsFor,
} from './coordinates/source.ts';
import type { Layout } from './layout.ts';
import { projectedCure } from './projected.ts';

const MOST_LISTED = 10;
/**
 * Swapped columns put only the places beyond 90° east or west out of range, and misread the others in silence. So a
 * small share of such rows is enough to refuse the file, as long as they are too many to be typing errors.
 */
const SUSPICIOUS_SHARE = 0.05;
const SUSPICIOUS_COUNT = 3;

export interface Skip {
  line: number;
  cause: string;
}

/** The rows of one file that could not be used, and what they say of the file as a whole. */
export class Skips {
  count = 0;
  /** The first few. */
  readonly first: Skip[] = [];
  readonly #table: TableReader;
  readonly #strict: boolean;
  /** The rows whose coordinates are not merely empty. */
  readonly #faulty: { count: number; first?: Skip } = { count: 0 };
  readonly #swapped: { count: number; first?: Skip } = { count: 0 };
  readonly #projected: { count: number; first?: Skip } = { count: 0 };

  constructor(table: TableReader, { strict = false }: { strict?: boolean } = {}) {
    this.#table = table;
    this.#strict = strict;
  }

  /** Throws if reading is strict. */
  add(line: number, cause: string): void {
    if (this.#strict) {
      throw new InputError(
        msg`${this.#table.name}, ${this.#quote({ line, cause })}. Mend the row, or drop ${option('strict')}.`,
      );
    }
    if (this.count++ < MOST_LISTED) this.first.push({ line, cause });
    if (isEmptyFault(cause)) return;
    if (this.#faulty.count++ === 0) this.#faulty.first = { line, cause };
    const kind = cause.endsWith(SWAPPED) ? this.#swapped : cause.endsWith(NOT_DEGREES) ? this.#projected : undefined;
    if (kind && kind.count++ === 0) kind.first = { line, cause };
  }

  /** Throws if the faults among `total` rows show swapped columns or a projection. */
  checkDegrees(total: number, layout: Layout): void {
    if (layout.kind !== 'places') return;
    const { source, isNamed } = layout;
    const filled = total - this.count + this.#swapped.count + this.#projected.count;
    const isMost = (count: number) => count * 2 > filled && count * 10 > total - this.count + this.#faulty.count;
    const isSuspicious = (count: number) => !isNamed && count >= SUSPICIOUS_COUNT && count > filled * SUSPICIOUS_SHARE;
    const { name, format, crs } = this.#table;
    const swapped = this.#swapped;
    const projected = this.#projected;
    // Under `X` and `Y` a few large numbers betray a plane; under `latitude` they are placeholders such as -9999.
    const isPlanar =
      source.kind === 'columns' && axisName(source.lat.field.name)?.isWeak && isSuspicious(projected.count);
    if (projected.first && projected.count >= swapped.count && (isMost(projected.count + swapped.count) || isPlanar)) {
      throw new InputError([
        `${name}: the values in ${nameSource(source)} look projected (metres or feet) or scaled, not like degrees: `,
        msg`${this.#quote(projected.first)}. ${projectedCure(source)} `,
        format === 'shapefile' && crs === undefined
          ? "Or bring the .prj that names it: keep a shapefile's files together, or zip them."
          : msg`If other columns hold degrees, give ${BOTH_COLUMNS}.`,
      ]);
    }
    if (!swapped.first || !(isMost(swapped.count) || isSuspicious(swapped.count))) return;
    const reversed = swappedOptionsFor(source);
    const orSkip =
      source.kind === 'columns' && !isMost(swapped.count) ? ', or name the two as they are to skip those rows' : '';
    throw new InputError([
      `${name}: latitude and longitude look swapped in ${swapped.count} of ${total} rows, as at `,
      `${this.#quote(swapped.first).replace(` ${SWAPPED}`, '')}. `,
      reversed
        ? msg`Give ${setting(reversed)}${orSkip}.`
        : 'A geometry puts the longitude first: export it again that way.',
    ]);
  }

  /** Throws if a whole file of `total` rows is swapped or projected, or most filled rows failed. */
  check(total: number, layout: Layout): void {
    this.checkDegrees(total, layout);
    const { count, first } = this.#faulty;
    if (!first || count <= total - this.count) return;
    const share = this.count === total ? 'no row can be used' : `${this.count} of ${total} rows can't be used`;
    const options = layout.kind === 'places' ? BOTH_COLUMNS : option('features');
    throw new InputError([
      `${this.#table.name}: ${share}, taking ${layout.description}. The first is ${this.#quote(first)}. `,
      msg`Mend the rows or, if those are the wrong columns, name others with ${options}.`,
    ]);
  }

  /** The count, then a line for each of the first few. Empty if there are none. */
  summary(verb = 'skipped'): string {
    if (this.count === 0) return '';
    const lines = this.first.map((skip) => `  ${this.#quote(skip)}`);
    if (this.count > lines.length) lines.push(`  and ${this.count - lines.length} more`);
    return [`${this.#table.name}: ${verb} ${this.count} ${this.count === 1 ? 'row' : 'rows'}`, ...lines].join('\n');
  }

  #quote({ line, cause }: Skip): string {
    return `${this.#table.unit} ${line}: ${cause}`;
  }
}
