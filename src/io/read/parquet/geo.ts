import type { FileMetaData, SchemaElement } from 'hyparquet';
import { isObject, type Json } from '../../../core/json.ts';

/** The GeoJSON types of GeoParquet's native encodings. */
const NATIVE_TYPES = ['Point', 'MultiPoint', 'LineString', 'MultiLineString', 'Polygon', 'MultiPolygon'];

export interface GeoColumn {
  column: number;
  crs?: string;
  toGeometry(cell: Json): Json;
}

const metadataValue = (metadata: FileMetaData, wanted: string) =>
  metadata.key_value_metadata?.find(({ key }) => key === wanted)?.value;

/** A system is given by name, as PROJJSON, or as `projjson:KEY` for PROJJSON in the file's metadata. */
function crsText(crs: Json | undefined, metadata: FileMetaData): string | undefined {
  if (typeof crs !== 'string') return isObject(crs) ? JSON.stringify(crs) : undefined;
  return (crs.startsWith('projjson:') && metadataValue(metadata, crs.slice('projjson:'.length))) || crs || undefined;
}

function coordinatesOf(cell: Json): Json {
  if (Array.isArray(cell)) return cell.map(coordinatesOf);
  return isObject(cell) ? [cell.x, cell.y, ...(cell.z == null ? [] : [cell.z])] : cell;
}

/** The main geometry column, declared by GeoParquet's metadata or by Parquet's own types. */
export function findGeoColumn(metadata: FileMetaData, elements: SchemaElement[]): GeoColumn | undefined {
  const geo = JSON.parse(metadataValue(metadata, 'geo') ?? '{}');
  const isSpatial = ({ logical_type }: SchemaElement) => /^GEO(METRY|GRAPHY)$/.test(logical_type?.type ?? '');
  const primary = elements.findIndex(({ name }) => name === geo.primary_column);
  const column = primary >= 0 ? primary : elements.findIndex(isSpatial);
  if (column < 0) return undefined;

  const element = elements[column];
  const declared: { encoding?: string; crs?: Json } = geo.columns?.[element.name] ?? {};
  const typed = element.logical_type;
  const crs = crsText(declared.crs ?? (typed && 'crs' in typed ? typed.crs : undefined), metadata);
  const type = NATIVE_TYPES.find((name) => name.toLowerCase() === declared.encoding);
  if (type) return { column, crs, toGeometry: (cell) => cell && { type, coordinates: coordinatesOf(cell) } };
  // The library's own marking loses its place after a deeply nested column.
  element.logical_type ??= { type: 'GEOMETRY' };
  return { column, crs, toGeometry: (cell) => cell };
}
