// KML and GPX don't list their columns or layers, so a first pass finds them, and with them any fault in the XML.
import { formatCount } from '../../../core/counts.ts';
import { limitError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Cell } from '../../../table/cell.ts';
import type { Input } from '../input.ts';
import type { RowBatch, TableReader } from '../reader.ts';
import { FeatureBatch, tableOfFeatures } from './features.ts';

const MOST_COLUMNS = 2000;
const MOST_LAYERS = 100_000;

export interface XmlFeature {
  layers: string[];
  /** What the format itself defines, such as `name`. Empty text is no value. */
  members: [name: string, text: string][];
  /** What the file's author added. It is converted already where the file declares a type. */
  properties: [name: string, value: Json][];
  /** @param number The feature's, for messages. */
  geometry(number: number): Json;
}

export type XmlFeatures = () => AsyncGenerator<XmlFeature[]>;

interface KeyedColumn {
  position: number;
  /** Whether every text so far is a number that would be written back just so. */
  isNumeric: boolean;
}

/** The columns of one layer. */
export class XmlColumns {
  readonly members = new Map<string, KeyedColumn>();
  readonly properties = new Map<string, KeyedColumn>();

  get size(): number {
    return this.members.size + this.properties.size;
  }

  add(feature: XmlFeature): void {
    for (const [name, text] of feature.members) if (text !== '') this.#see(this.members, name, text);
    for (const [name, value] of feature.properties) this.#see(this.properties, name, value);
  }

  /** A property keeps its name where a member has the same, as in GeoJSON. */
  names(): string[] {
    const names: string[] = [];
    for (const [name, { position }] of this.members) {
      names[position] = this.properties.has(name) ? `feature_${name}` : name;
    }
    for (const [name, { position }] of this.properties) names[position] = name;
    return names;
  }

  #see(columns: Map<string, KeyedColumn>, name: string, value: Json): void {
    let column = columns.get(name);
    if (!column) {
      column = { position: this.size, isNumeric: true };
      columns.set(name, column);
    }
    if (column.isNumeric && typeof value === 'string' && value !== '') {
      column.isNumeric = Number.isFinite(Number(value)) && String(Number(value)) === value;
    }
  }
}

/** The columns of each layer, in order of first appearance. */
export async function surveyLayers(input: Input, features: XmlFeatures): Promise<Map<string, XmlColumns>> {
  await input.allowRereading();
  const layers = new Map<string, XmlColumns>();
  const tooMany = (limit: number, what: string) =>
    limitError(`${input.name} has over ${formatCount(limit)} ${what}. Split it.`);
  for await (const some of features()) {
    for (const feature of some) {
      for (const layer of feature.layers) {
        const columns = layers.get(layer) ?? new XmlColumns();
        layers.set(layer, columns);
        columns.add(feature);
        if (columns.size > MOST_COLUMNS) throw tooMany(MOST_COLUMNS, 'different fields');
      }
    }
    if (layers.size > MOST_LAYERS) throw tooMany(MOST_LAYERS, 'folders of different names');
  }
  return layers;
}

export interface XmlLayer {
  format: 'kml' | 'gpx';
  name: string;
  columns: XmlColumns;
  /** The members that the format defines as numbers. Its others are text. */
  numbers?: Set<string>;
}

export function tableOfLayer(input: Input, features: XmlFeatures, layer: XmlLayer): Promise<TableReader> {
  const { columns, numbers } = layer;
  function cellsOf({ members, properties }: XmlFeature): Cell[] {
    const cells = new Array<Cell>(columns.size).fill(null);
    for (const [name, text] of members) {
      const column = text !== '' && columns.members.get(name);
      if (column) cells[column.position] = numbers?.has(name) && Number.isFinite(Number(text)) ? Number(text) : text;
    }
    for (const [name, value] of properties) {
      const column = value !== '' && columns.properties.get(name);
      if (column) cells[column.position] = column.isNumeric && typeof value === 'string' ? Number(value) : value;
    }
    return cells;
  }

  async function* batches(): AsyncGenerator<RowBatch> {
    const batch = new FeatureBatch(input.name);
    let count = 0;
    for await (const some of features()) {
      for (const feature of some) {
        if (!feature.layers.includes(layer.name)) continue;
        batch.add(++count, cellsOf(feature), () => feature.geometry(count));
        if (batch.isFull) yield batch.take();
      }
    }
    yield batch.take();
  }
  const { encoding } = input;
  // Both formats are in WGS 84 by definition.
  return tableOfFeatures(input, batches(), {
    format: layer.format,
    columns: columns.names(),
    encoding,
    crs: 'EPSG:4326',
  });
}
