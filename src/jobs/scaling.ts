import { InputError, optionError } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import type { Dataset } from '../io/dataset.ts';
import type { Geometry } from '../table/geometry.ts';
import { type FittedScale, fitScale, type Scaling } from '../vector/scale.ts';

type RowFilter = (row: number) => boolean;

/** A file's geometry, under a scale if one is named. Throws, naming the line, if a row that is searched loses its direction. */
export async function scaledGeometry(
  dataset: Dataset,
  scaling: Scaling | undefined,
  isFitted: RowFilter,
  isSearched?: RowFilter,
): Promise<{ geometry: Geometry; scale?: FittedScale }> {
  const { layout } = dataset;
  const { points } = dataset.table.geometry;
  if (scaling === undefined) return { geometry: dataset.table.geometry };
  if (!('data' in points) || layout.kind !== 'vectors')
    throw optionError(msg`Only vectors can be scaled. Leave ${option('scale')} out.`, 'scale', scaling);
  const scale = fitScale(points, scaling, isFitted);
  for (let row = 0; layout.metric === 'cosine' && row < dataset.size; row++) {
    const isZero = scale.offsets.every((offset, at) => points.data[row * points.dimensions + at] === offset);
    if (!isZero || isSearched?.(row) === false) continue;
    throw new InputError(
      msg`${dataset.at(row)}: a vector that scales to zeros has no cosine distance. Take another ${option('scale')} or ${option('metric')}.`,
    );
  }
  const { VectorGeometry } = await import('../table/vectors.ts');
  return { geometry: new VectorGeometry(points, layout.metric, scale), scale };
}
