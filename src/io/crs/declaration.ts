// What the text that declares a coordinate system says: a code, WKT in any dialect, PROJJSON or a PROJ string.
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { DEGREE_CODES } from './degree-codes.ts';

export interface Declaration {
  /** In the EPSG or the Esri registry, which share no code that matters. */
  code?: string;
  name: string;
  /** What proj4 can parse, where the system is spelled out. */
  definition?: string | JsonObject;
  datum?: string;
  /** Whether its positions are angles in a unit other than the degree. */
  isInOtherAngles?: boolean;
}

const WKT_START = /^\s*[A-Z_]+\s*[[(]\s*(?:"|SOURCECRS)/i;
const HORIZONTAL_WKT = /\b(?:PROJCS|GEOGCS|PROJ(?:ECTED)?CRS|GEO(?:G|GRAPHIC|D|DETIC)CRS)\s*[[(]/i;
const DEGREE = Math.PI / 180;

const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const firstOf = (list: Json | undefined) => objectOf(Array.isArray(list) ? list[0] : undefined);

/** The WKT node that begins at `start`. */
function nodeAt(wkt: string, start: number): string {
  let depth = 0;
  for (const { 0: mark, index } of wkt.slice(start).matchAll(/"[^"]*"|[[\]()]/g)) {
    if (mark === '[' || mark === '(') depth++;
    else if (mark.length === 1 && --depth === 0) return wkt.slice(start, start + index + 1);
  }
  return wkt.slice(start);
}

function fromWkt(wkt: string): Declaration {
  const start = wkt.search(HORIZONTAL_WKT);
  const node = start < 0 ? wkt : nodeAt(wkt, start);
  const name = /"([^"]*)"/.exec(node)?.[1] ?? '';
  if (start < 0) return { name };
  const unit = /^GEO/i.test(node)
    ? [...node.matchAll(/\b(?:ANGLE)?UNIT\s*[[(]\s*"[^"]*"\s*,\s*([\d.e-]+)/gi)].at(-1)
    : undefined;
  return {
    name,
    code: /\b(?:AUTHORITY|ID)\s*[[(]\s*"(?:EPSG|ESRI)"\s*,\s*"?(\d+)"?\s*[\])]\s*[\])]$/i.exec(node)?.[1],
    // The shift of a bound system lies outside the node.
    definition: /^\s*BOUNDCRS/i.test(wkt) ? wkt : node,
    datum: /\b(?:DATUM|ENSEMBLE)\s*[[(]\s*"([^"]*)"/i.exec(node)?.[1],
    isInOtherAngles: unit && Math.abs(Number(unit[1]) / DEGREE - 1) > 1e-6,
  };
}

function fromProjjson(definition: JsonObject): Declaration {
  let crs = definition;
  while (crs.type === 'CompoundCRS' || crs.type === 'BoundCRS')
    crs = objectOf(crs.source_crs ?? firstOf(crs.components));
  const { authority, code } = isObject(crs.id) ? crs.id : firstOf(crs.ids);
  const base = objectOf(crs.base_crs ?? crs);
  const { unit = 'degree' } = firstOf(objectOf(crs.coordinate_system).axis);
  return {
    name: String(crs.name),
    code:
      authority === 'OGC' && code === 'CRS84'
        ? '4326'
        : /^(EPSG|ESRI)$/.test(String(authority))
          ? String(code)
          : undefined,
    definition,
    datum: objectOf(base.datum ?? base.datum_ensemble).name?.toString(),
    isInOtherAngles: base === crs && !/^degree/i.test(String(isObject(unit) ? unit.name : unit)),
  };
}

function fromName(name: string): Declaration {
  // A compound system names its heights second, as in EPSG:4326+5773, or in the URN or URL for that.
  const [horizontal] = name.replace(/^urn:ogc:def:crs,|^\+init=/i, '').split(/ ?\+|,crs:|&2=/);
  if (/CRS:?8[34]h?$|^WGS ?84$/i.test(horizontal)) return { name, code: '4326' };
  return {
    name,
    code: /^\d+$|epsg|esri|srid/i.test(horizontal) ? /(?<!\d)(\d+)\D*$/.exec(horizontal)?.[1] : undefined,
  };
}

export function parseDeclaration(text: string): Declaration {
  if (WKT_START.test(text)) return fromWkt(text);
  if (/^\s*\{/.test(text)) return fromProjjson(JSON.parse(text));
  const name = text.trim();
  return name.includes('+proj=') ? { name, definition: name } : fromName(name);
}

/** Whether it is plain latitude and longitude, as far as can be told without loading anything. */
export function isPlainDegrees({ code, datum = '', definition, isInOtherAngles }: Declaration): boolean {
  if (code !== undefined) return DEGREE_CODES.has(code);
  const isOnGreenwich = /^GEOGCS.*PRIMEM\["Greenwich",0(\.0*)?[,\]]/s.test(String(definition));
  return isOnGreenwich && /^(D_)?WGS_1984$/.test(datum) && !isInOtherAngles;
}
