// What a header says of its column. Whole words count, so `platform` is no latitude.

import type { Axis } from '../../../table/degrees.ts';
import type { AxisOrder } from '../../options.ts';

export interface AxisName {
  axis: Axis;
  /** The header's other words, which a latitude shares with its longitude: `pickup`, `decimal degrees`. */
  rest: string[];
  /** The word has other meanings too, as `X` has. */
  isWeak: boolean;
}

const words = (list: string) =>
  new Set(
    list
      .normalize('NFKD')
      .replace(/[\u0300-\u036f]/g, '')
      .split(' '),
  );

const STRONG = {
  lat: words(
    'lat lati latd latit latitude latitudes latitud latitudine latitudo lattitude latitute latidude breitengrad ' +
      'breedtegraad breddegrad breddgrad leveysaste enlem szerokosc sirka lintang широта ylat 纬度 緯度 위도',
  ),
  lon: words(
    'lon lng long longi lond longd longit longitude longitudes longitud longitudine longitudo longtitude logitude ' +
      'longitute langengrad laengengrad lengtegraad lengdegrad længdegrad langdgrad pituusaste boylam długosc delka ' +
      'bujur долгота xlon xlong xlng 经度 經度 経度 경도',
  ),
};
const WEAK = {
  lat: words('y ycoord ycoordinate coordy breite breedte north northing northings nord hochwert'),
  lon: words('x xcoord xcoordinate coordx lange laenge lengte east easting eastings ost est rechtswert'),
};
const UNSPACED = new RegExp(`(${'纬度|緯度|经度|經度|経度|위도|경도'.normalize('NFKD')})`, 'g');
const JOINED =
  /^(.*?)(latitude?|longitude?)(.*)$|^(.{2,}?)(lat|long?|lng)$|^(lat|long?|lng)(dd|deg|dec|min|sec|m|s|wgs)$/;
const POINT_WORD =
  /^(.*(coord|koord|geom|location|locali[sz]a|position|posici|ubicaci|standort|координат|坐标|座標|经纬|經緯).*|geo|geog|geography|geopoint|geoloc|gps|wkt|point|punto|pos|loc|shape|centroid|center|centre|ll)$/;

export function wordsOf(name: string): string[] {
  return (
    name
      .normalize('NFKD')
      .replace(/[\u0300-\u036f\p{Cf}]/gu, '')
      .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, ' ')
      .toLowerCase()
      .replace(UNSPACED, ' $1 ')
      .match(/[a-z]+(?![\p{L}])|\d+|[xy](?=[^\p{ASCII}])(?![\u00c0-\u024f])|[\p{L}\p{M}]+/gu) ?? []
  );
}

function axisAmong(all: string[], vocabulary: Record<Axis, Set<string>>, isWeak: boolean): AxisName | undefined {
  const [lat, lon] = [vocabulary.lat, vocabulary.lon].map((known) => all.findLastIndex((word) => known.has(word)));
  if (lat < 0 && lon < 0) return undefined;
  // In `latLng.lat` or `lat_long_lon`, the last word names the axis. With only the two, the column holds a pair.
  const hits = all.filter((word) => vocabulary.lat.has(word) || vocabulary.lon.has(word));
  if (lat >= 0 && lon >= 0 && hits.length === 2) return undefined;
  return { axis: lat > lon ? 'lat' : 'lon', rest: all.filter((_, i) => i !== Math.max(lat, lon)), isWeak };
}

export function axisName(name: string): AxisName | undefined {
  const all = wordsOf(name);
  const unjoined = all.flatMap((word) => JOINED.exec(word)?.slice(1).filter(Boolean) ?? word);
  return axisAmong(all, STRONG, false) ?? axisAmong(unjoined, STRONG, false) ?? axisAmong(all, WEAK, true);
}

/** The order that a header such as `lat_lng` gives to the pairs below it. */
export function orderName(name: string): AxisOrder | undefined {
  const joined = wordsOf(name).join('');
  if (/lat.*(lon|lng)|breite.*lange|纬度.*经度|yx$/.test(joined)) return 'lat,lon';
  if (/(lon|lng).*lat|lange.*breite|经度.*纬度|xy$/.test(joined)) return 'lon,lat';
  // Opendatasoft's exports.
  return /^geopoint(2d)?$/.test(joined) ? 'lat,lon' : undefined;
}

export function isPointName(name: string): boolean {
  return (
    orderName(name) !== undefined ||
    wordsOf(name).some((word) => POINT_WORD.test(word.normalize('NFC')) || word.normalize('NFC').includes('좌표'))
  );
}
