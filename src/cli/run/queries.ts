// Answers for every row of a file, which may be laid out quite differently from the places.
import type { Dataset } from '../../io/dataset.ts';
import { fieldsOf, lookUpField } from '../../io/fields.ts';
import { openTable } from '../../io/open.ts';
import type { AxisOrder, LayoutOptions, ReadOptions } from '../../io/options.ts';
import { findLayout, type Layout } from '../../io/points.ts';
import { Skips } from '../../io/skips.ts';
import type { Table } from '../../io/table.ts';
import { outputShape, runJob } from '../../jobs/job.ts';
import type { Model } from '../../jobs/model.ts';
import type { Question } from '../../jobs/question.ts';
import { InputError } from '../../search/errors.ts';
import type { Output } from '../output.ts';
import { startProgress } from '../progress.ts';

export interface QueryFlags {
  queryLatColumn?: string;
  queryLonColumn?: string;
  queryPointColumn?: string;
  queryAxisOrder?: AxisOrder;
  queryFeatures?: string;
  queryEncoding?: string;
  queryDelimiter?: string;
  querySheet?: string;
  queryHeader?: boolean;
  threads?: number;
}

type Flags = ReadOptions & QueryFlags;

const READ_OPTION =
  /--(no-)?(lat-column|lon-column|point-column|axis-order|features|encoding|delimiter|sheet|header)\b/g;

/** The readers' advice names the options for the places. */
function adviseForQueries(error: unknown): never {
  if (error instanceof InputError) error.message = error.message.replace(READ_OPTION, '--$1query-$2');
  throw error;
}

/** The names of the places' coordinates or features, if the queries have them all. */
function sharedNames(queries: Table, { table, layout }: Dataset): string[] | undefined {
  if (queries.hasHeader !== table.hasHeader) return undefined;
  const fields = fieldsOf(queries);
  const names = layout.fields.map(({ name }) => name);
  return names.every((name) => lookUpField(queries, name, '--features', fields)) ? names : undefined;
}

function layoutIfClear(table: Table): Layout | undefined {
  try {
    return findLayout(table);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Columns that were named for the places hold for the queries too, if they have them and name no others. */
function layoutOptions(queries: Table, places: Dataset, flags: Flags): LayoutOptions {
  const names = sharedNames(queries, places);
  if (places.layout.kind === 'vectors') {
    return { features: flags.queryFeatures ?? names ?? flags.features, metric: flags.metric };
  }
  const { queryLatColumn: latColumn, queryLonColumn: lonColumn, queryPointColumn: pointColumn } = flags;
  const own = { latColumn, lonColumn, pointColumn, axisOrder: flags.queryAxisOrder };
  if (!names || (latColumn ?? lonColumn ?? pointColumn) !== undefined) return own;
  const { source } = places.layout;
  if (source.kind === 'cell') {
    return { pointColumn: flags.pointColumn && source.field.name, axisOrder: own.axisOrder ?? flags.axisOrder };
  }
  if ((flags.latColumn ?? flags.lonColumn) === undefined) return own;
  const [lat, lon] = [source.lat.field.name, source.lon.field.name];
  const found = layoutIfClear(queries);
  if (found?.kind === 'places' && found.source.kind === 'columns' && found.source.lat.field.name === lon) {
    throw new InputError(
      `${queries.name} seems to have ${found.description}, but the places were read the other way round. ` +
        'Say which is right for it with --lat-column and --lon-column.',
    );
  }
  return { ...own, latColumn: lat, lonColumn: lon };
}

function queryLayout(queries: Table, places: Dataset, flags: Flags): Layout {
  const layout = findLayout(queries, layoutOptions(queries, places, flags));
  if (layout.kind === 'vectors' && places.layout.kind === 'vectors' && layout.dimensions !== places.layout.dimensions) {
    throw new InputError(
      `${queries.name} gives vectors of ${layout.dimensions} numbers, but the places have ` +
        `${places.layout.dimensions}. Name the same number of columns with --features.`,
    );
  }
  return layout;
}

const count = (rows: number) => `${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'}`;

export async function answerFile(
  path: string,
  places: Dataset,
  model: Model,
  question: Question,
  flags: Flags,
  output: Output,
): Promise<void> {
  const { queryEncoding: encoding, queryDelimiter: delimiter, querySheet: sheet, queryHeader: header } = flags;
  const queries = await openTable(path, { encoding, delimiter, sheet, header, allColumns: true }).catch(
    adviseForQueries,
  );
  const tell = (note: string) => console.error(`${queries.name}: ${note}`);
  const progress = process.stderr.isTTY && !output.isOnScreen ? await startProgress() : undefined;
  try {
    const layout = queryLayout(queries, places, flags);
    const { suffix, ...shape } = outputShape(model, question, queries);
    for (const note of [layout.description, ...queries.notes]) tell(note);
    if (suffix) tell(`it has columns with the names of the added ones, so those end in ${suffix}`);

    const skips = new Skips(queries, flags);
    const tally = await output.write(shape, async (writer) => {
      const done = await runJob({
        model,
        question,
        queries,
        layout,
        writer,
        threads: flags.threads,
        onFault: (line, cause) => skips.add(line, cause),
        onProgress: (rows) => progress?.update(rows, queries.progress()),
      });
      progress?.stop();
      skips.check(done.rows, layout);
      return done;
    });

    if (skips.count > 0) console.error(skips.summary('wrote a note in place of an answer for'));
    if (tally.outOfRange > 0) tell(`no place is within the maximum distance of ${count(tally.outOfRange)}`);
    if (tally.ties > 0) tell(`the vote was tied for ${count(tally.ties)}, and went to the nearest; --ties marks them`);
  } catch (error) {
    adviseForQueries(error);
  } finally {
    progress?.stop();
    await queries.close();
  }
}
