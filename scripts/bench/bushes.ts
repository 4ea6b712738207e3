// The JavaScript peers' indexes, at their default node sizes.
import Flatbush from 'flatbush';
import KDBush from 'kdbush';
import type { Columns } from './workloads.ts';

export function buildKdbush({ lat, lon }: Columns): KDBush {
  const index = new KDBush(lat.length);
  for (let row = 0; row < lat.length; row++) index.add(lon[row], lat[row]);
  return index.finish();
}

export function buildFlatbush({ lat, lon }: Columns): Flatbush {
  const index = new Flatbush(lat.length);
  for (let row = 0; row < lat.length; row++) index.add(lon[row], lat[row]);
  index.finish();
  return index;
}
