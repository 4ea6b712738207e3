// A layer of a Mapbox Vector Tile 2.1. A feature's properties are pairs of places in a table of keys and one of values.
import { PbfWriter } from 'pbf';

export const LAYERS = { point: 'points', line: 'lines', polygon: 'polygons' } as const;
export type Kind = keyof typeof LAYERS;

/** The width of a tile in its own units. */
export const EXTENT = 4096;
/** A tile repeats what lies this far past its edges, so that circles and strokes are drawn whole. */
export const BUFFER = 64;

/** What a feature says of the items that it stands for. */
export interface Summary {
  count: number;
  label?: string;
  share?: number;
  id?: string;
}

/** Two decimals keep the table of values short. */
export const shareOf = (votes: number, count: number) => Math.max(Math.round((100 * votes) / count), 1) / 100;

const KEYS = ['count', 'label', 'share', 'id'] as const;
const TILE = { layer: 3 };
const IN_LAYER = { name: 1, feature: 2, key: 3, value: 4, extent: 5, version: 15 };
const IN_FEATURE = { tags: 2, type: 3, geometry: 4 };
const IN_VALUE = { text: 1, double: 3, unsigned: 5 };
const TYPES = { point: 1, line: 2, polygon: 3 };
const [MOVE, LINE, CLOSE] = [1, 2, 7];

const zigzag = (value: number) => (value << 1) ^ (value >> 31);
const command = (id: number, count: number) => id | (count << 3);

function commandsOf(kind: Kind, paths: number[][]): number[] {
  const commands: number[] = [];
  let x = 0;
  let y = 0;
  for (const path of paths) {
    commands.push(command(MOVE, kind === 'point' ? path.length / 2 : 1));
    for (let at = 0; at < path.length; at += 2) {
      if (at === 2 && kind !== 'point') commands.push(command(LINE, path.length / 2 - 1));
      commands.push(zigzag(path[at] - x), zigzag(path[at + 1] - y));
      x = path[at];
      y = path[at + 1];
    }
    if (kind === 'polygon') commands.push(command(CLOSE, 1));
  }
  return commands;
}

function writeValue(value: string | number, pbf: PbfWriter): void {
  if (typeof value === 'string') pbf.writeStringField(IN_VALUE.text, value);
  else if (Number.isInteger(value)) pbf.writeVarintField(IN_VALUE.unsigned, value);
  else pbf.writeDoubleField(IN_VALUE.double, value);
}

function writeFeature(feature: { tags: number[]; type: number; commands: number[] }, pbf: PbfWriter): void {
  pbf.writePackedVarint(IN_FEATURE.tags, feature.tags);
  pbf.writeVarintField(IN_FEATURE.type, feature.type);
  pbf.writePackedVarint(IN_FEATURE.geometry, feature.commands);
}

export class Layer {
  isEmpty = true;
  private readonly pbf = new PbfWriter();
  private readonly values = new Map<string | number, number>();

  constructor(private readonly kind: Kind) {
    this.pbf.writeVarintField(IN_LAYER.version, 2);
    this.pbf.writeStringField(IN_LAYER.name, LAYERS[kind]);
    this.pbf.writeVarintField(IN_LAYER.extent, EXTENT);
    for (const key of KEYS) this.pbf.writeStringField(IN_LAYER.key, key);
  }

  get bytes(): number {
    return this.pbf.pos;
  }

  /** A path is x, y, x, y, … in whole units. Points are one path, and a ring doesn't repeat its first vertex. */
  add(summary: Summary, paths: number[][]): void {
    const { pbf, values, kind } = this;
    const tags: number[] = [];
    for (let key = 0; key < KEYS.length; key++) {
      const value = summary[KEYS[key]];
      if (value === undefined) continue;
      if (!values.has(value)) {
        values.set(value, values.size);
        pbf.writeMessage(IN_LAYER.value, writeValue, value);
      }
      tags.push(key, values.get(value) as number);
    }
    pbf.writeMessage(IN_LAYER.feature, writeFeature, { tags, type: TYPES[kind], commands: commandsOf(kind, paths) });
    this.isEmpty = false;
  }

  static toTile(layers: Layer[]): Uint8Array {
    const tile = new PbfWriter();
    for (const { pbf } of layers) tile.writeBytesField(TILE.layer, pbf.finish());
    return tile.finish().slice();
  }
}
