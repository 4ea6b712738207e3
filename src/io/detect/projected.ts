// What to tell the user of a file whose coordinates are not degrees.

import { cure, type Message, msg, setting } from '../../core/message.ts';
import type { CoordinateSource } from './coordinates/source.ts';

export function projectedCure(source: CoordinateSource): Message {
  const convert = msg`Name their coordinate system by its code, as in ${setting({ crs: 'EPSG:27700' })}`;
  if (source.kind === 'cell') return msg`${convert}.`;
  const features = [source.lon, source.lat].map(({ field }) =>
    field.name.includes(',') ? field.column + 1 : field.name,
  );
  return msg`${convert}${cure`, or measure on the plane with ${setting({ features: features.join() })}`}.`;
}
