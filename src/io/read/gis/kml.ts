// Each Placemark of a KML document is a row, whichever folder it is in.
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { Input } from '../input.ts';
import { chooseLayer } from '../layers.ts';
import type { TableOptions, TableReader } from '../reader.ts';
import { exactNumber } from '../values.ts';
import { checkVertices } from '../vertices.ts';
import { isGeometry, KmlGeometry } from './kml-geometry.ts';
import { childOf, childrenOf, leavesOf, recordsOf, textIn, type XmlElement } from './xml.ts';
import { surveyLayers, tableOfLayer, type XmlColumns, type XmlFeature } from './xml-table.ts';

/** Styles, overlays and closed folders are listed only so that they are let go. */
const RECORDS = new Set(
  'Placemark Schema NetworkLink Folder Document Style StyleMap CascadingStyle GroundOverlay Tour'.split(' '),
);
const WHOLE_FILE = '';

/** For each Schema's id, the type of each of its fields. */
type Schemas = Map<string, Map<string, string>>;

function typed(text: string, type = ''): Json {
  if (/^(u?int|u?short|float|double)$/.test(type) && text !== '' && Number.isFinite(Number(text))) {
    return exactNumber(text);
  }
  return type === 'bool' && /^(1|0|true|false)$/.test(text) ? text === '1' || text === 'true' : text;
}

function propertiesOf(placemark: XmlElement, schemas: Schemas): XmlFeature['properties'] {
  return (childOf(placemark, 'ExtendedData')?.children ?? []).flatMap((item): XmlFeature['properties'] => {
    if (item.name === 'Data') return [[item.attributes.name ?? textIn(item, 'displayName'), textIn(item, 'value')]];
    if (item.name !== 'SchemaData') {
      return (item.children.length > 0 ? leavesOf(item) : [item]).map(({ name, text }) => [name, text.trim()]);
    }
    const types = schemas.get(item.attributes.schemaUrl?.replace(/^.*#/, ''));
    return childrenOf(item, 'SimpleData').map(({ attributes: { name = '' }, text }) => [
      name,
      typed(text.trim(), types?.get(name)),
    ]);
  });
}

/** The names of the folders around a Placemark, from the innermost. A Document in a Document counts as one. */
function foldersOf(placemark: XmlElement): string[] {
  const names: string[] = [];
  for (let element = placemark.parent; element; element = element.parent) {
    const isFolder = element.name === 'Folder' || (element.name === 'Document' && element.parent?.parent);
    // The name comes first, and a search for one that is missing would pass all the folder's other children.
    const name = isFolder && element.children.slice(0, 20).find((child) => child.name === 'name');
    if (name && name.text.trim() !== '') names.push(name.text.trim());
  }
  return names;
}

function featureOf(file: string, placemark: XmlElement, schemas: Schemas): XmlFeature {
  const folders = foldersOf(placemark);
  const span = childOf(placemark, 'TimeSpan');
  return {
    layers: [WHOLE_FILE, ...folders.toReversed()],
    members: [
      ['id', placemark.attributes.id ?? ''],
      ['name', textIn(placemark, 'name')],
      ['description', textIn(placemark, 'description')],
      ['address', textIn(placemark, 'address')],
      ['phoneNumber', textIn(placemark, 'phoneNumber')],
      ['time', textIn(childOf(placemark, 'TimeStamp'), 'when')],
      ['begin', textIn(span, 'begin')],
      ['end', textIn(span, 'end')],
      ['folder', folders[0] ?? ''],
    ],
    properties: propertiesOf(placemark, schemas),
    geometry: (number) =>
      new KmlGeometry((count) => checkVertices(file, number, count)).join(placemark.children.filter(isGeometry)),
  };
}

export async function openKml(input: Input, options: TableOptions): Promise<TableReader> {
  const schemas: Schemas = new Map();
  let hasLinks = false;
  async function* features(): AsyncGenerator<XmlFeature[]> {
    for await (const records of recordsOf(input, RECORDS)) {
      yield records.flatMap((record) => {
        hasLinks ||= record.name === 'NetworkLink';
        if (record.name === 'Schema') {
          const fields = childrenOf(record, 'SimpleField').map(({ attributes }) => attributes);
          schemas.set(
            record.attributes.id ?? record.attributes.name,
            new Map(fields.map(({ name, type }) => [name, type])),
          );
        }
        return record.name === 'Placemark' ? featureOf(input.name, record, schemas) : [];
      });
    }
  }

  const layers = await surveyLayers(input, features);
  if (layers.size === 0) {
    const cause = hasLinks
      ? 'only links to other KML, which is not fetched. Export the data itself, not a network link'
      : 'has no Placemarks. Check that it is the right file';
    throw new InputError(`${input.name} ${cause}.`);
  }
  if (hasLinks) input.note(`${input.name} also links to other KML, which is not read.`);
  const folders = [...layers.keys()].filter((name) => name !== WHOLE_FILE).map((name) => ({ name }));
  const isWhole = options.sheet === undefined || folders.length === 0;
  if (isWhole) input.offerSheets(folders);
  const name = isWhole ? WHOLE_FILE : chooseLayer(input, folders, options.sheet).name;
  return tableOfLayer(input, features, { format: 'kml', name, columns: layers.get(name) as XmlColumns });
}
