// One object of a TopoJSON topology, as GeoJSON Features.
import { feature } from 'topojson-client';
import { InputError, show } from '../../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../core/json.ts';
import { checkMemory } from '../../../core/memory.ts';
import type { Input } from '../input.ts';
import { chooseLayer } from '../layers.ts';
import { SAMPLE_ROWS } from '../parsed-rows.ts';
import { checkVertices, PIECE_VERTICES } from '../vertices.ts';
import type { RecordBatch } from './rows.ts';
import { withUnsafeId } from './values.ts';

function geometryOf(member: Json, topology: JsonObject): Json {
  // The library makes a Feature of each member of an outermost collection, so this one is put inside another.
  const collection = feature(topology as never, { type: 'GeometryCollection', geometries: [member as never] });
  const geometry = collection.features[0].geometry as unknown as Json;
  // It also takes an unknown type for no geometry, and scales a null as if it were 0.
  const { type, coordinates } = member as JsonObject;
  if ((geometry === null && type != null) || [coordinates as unknown].flat(2).includes(null)) throw new TypeError();
  return geometry;
}

const membersOf = (object: Json): Json[] =>
  isObject(object) && object.type === 'GeometryCollection' && Array.isArray(object.geometries)
    ? object.geometries
    : [object];

/** The vertices that a geometry or a list of arc numbers unfolds to. An arc may be used any number of times. */
function countVertices(item: Json | undefined, arcs: Json[]): number {
  if (isObject(item)) return countVertices(item.geometries ?? item.arcs, arcs);
  if (Array.isArray(item)) return item.reduce<number>((sum, part) => sum + countVertices(part, arcs), 0);
  if (item === undefined || item === null) return 1;
  const arc = typeof item === 'number' ? arcs[item < 0 ? ~item : item] : undefined;
  if (!Array.isArray(arc)) throw new TypeError(`it uses the arc ${show(item)}, which the file lacks`);
  return arc.length;
}

export function* topologyBatches(input: Input, topology: JsonObject, wanted?: string): Generator<RecordBatch> {
  const { objects, arcs = [], transform } = topology;
  const isPair = (pair: Json) => Array.isArray(pair) && typeof pair[0] === 'number' && typeof pair[1] === 'number';
  const canScale = transform == null || (isObject(transform) && isPair(transform.scale) && isPair(transform.translate));
  if (!isObject(objects) || !Array.isArray(arcs) || !canScale) {
    throw new InputError(`${input.name} is TopoJSON whose objects, arcs or transform are damaged. Export it again.`);
  }
  const layers = Object.keys(objects).map((name) => ({ name, isMinor: membersOf(objects[name]).length === 0 }));
  const members = membersOf(objects[chooseLayer(input, layers, wanted).name]);

  const newBatch = () => ({
    records: [] as Json[],
    lines: [] as number[],
    faults: new Map(),
    sequence: false,
    wrapper: topology,
  });
  let batch = newBatch();
  let vertices = 0;
  for (const [at, member] of members.entries()) {
    const { id = null, properties = null } = isObject(member) ? member : {};
    const record: JsonObject = { type: 'Feature', id, properties, geometry: null };
    if (withUnsafeId.has(member as JsonObject)) withUnsafeId.add(record);
    let count: number | undefined;
    try {
      count = countVertices(member, arcs);
      checkVertices(input.name, at + 1, count);
      vertices += count;
      record.geometry = geometryOf(member, topology);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      batch.faults.set(batch.records.length, count === undefined ? error.message : 'it is not a TopoJSON geometry');
    }
    batch.records.push(record);
    batch.lines.push(at + 1);
    if (batch.records.length < SAMPLE_ROWS && vertices < PIECE_VERTICES) continue;
    checkMemory(input.name);
    yield batch;
    batch = newBatch();
    vertices = 0;
  }
  yield batch;
}
