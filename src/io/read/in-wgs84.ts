// Converts a table's geometry column as it is read, so that no search and no output ever sees another system.
import { isObject } from '../../core/json.ts';
import { msg, setting, word } from '../../core/message.ts';
import { checkArea, checkConverts, checkNotDegrees, convertedNote, requireCrs } from '../crs/check.ts';
import { convertGeometry, crsMemberOf, firstPosition } from '../crs/convert.ts';
import { findCrs } from '../crs/crs.ts';
import { parsePiece } from './pieces.ts';
import type { RowBatch, TableOptions, TableReader } from './reader.ts';

export function convertToWgs84(table: TableReader, options: TableOptions): void {
  const { name, geometryColumn: column, sample, pieces, notes, crs: declared } = table;
  if (column === undefined) return;
  // Where other columns are named, the geometry is only carried along, and the option is about those columns.
  const isCarried = (options.latColumn ?? options.lonColumn ?? options.pointColumn ?? options.features) !== undefined;
  const text = isCarried ? (declared ?? options.crs) : (options.crs ?? declared);
  const isOption = text === options.crs;
  const crs = isCarried ? findCrs(text) : requireCrs(name, text, isOption);
  if (text === undefined) return;
  // From here on a geometry's own `crs` is not asked, unless the file's needs no converting and nothing overrules it.
  if (crs === undefined && !isOption) return;
  table.isInWgs84 = true;
  if (declared !== undefined && declared !== text)
    notes.push(word(msg`took ${setting({ crs: text })} over the system that it declares`, options.wording));
  if (typeof crs === 'string') notes.push(`left out its geometries, since ${crs}`);
  else if (crs) {
    const positions = sample.cells
      .map((row) => firstPosition(row[column]))
      .filter((position) => position !== undefined);
    if (!isCarried) checkNotDegrees(name, crs, positions);
    if (!isCarried && isOption) checkArea(name, crs, positions);
    if (!isCarried) checkConverts(name, crs, positions);
    if (positions.length > 0) notes.push(convertedNote(crs));
  }

  function convert(rows: RowBatch): RowBatch {
    const faults = new Map(rows.faults);
    const cells = rows.cells.map((row, at) => {
      const cell = row[column as number];
      if (!isObject(cell)) return row;
      const own = isOption ? undefined : crsMemberOf(cell);
      const from = own === undefined ? crs : findCrs(own);
      const { crs: _, ...bare } = cell;
      const converted = typeof from === 'object' ? convertGeometry(cell, from) : (from ?? bare);
      if (typeof converted === 'string' && !isCarried && !faults.has(at)) faults.set(at, converted);
      // A copy, since the sample's rows come again as pieces.
      const copy = row.slice();
      copy[column as number] = typeof converted === 'string' ? null : converted;
      return copy;
    });
    const members = rows.members?.map(({ crs, ...others }) => others);
    return { ...rows, cells, faults, members };
  }

  table.sample = convert(sample);
  table.pieces = async function* (size) {
    for await (const piece of pieces.call(table, size)) yield { rows: convert(parsePiece(piece)) };
  };
}
