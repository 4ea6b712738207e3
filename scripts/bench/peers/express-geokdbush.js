// The service that one would write in an afternoon: Express and geokdbush as they come, with the same GeoJSON answer.
import { readFileSync } from 'node:fs';
import express from 'express';
import { around, distance } from 'geokdbush';
import KDBush from 'kdbush';

const [, ...lines] = readFileSync(process.argv[2], 'utf8').trim().split('\n');
const places = lines.map((line) => line.split(',')).map(([id, lat, lon, name]) => ({ id, lat: +lat, lon: +lon, name }));
const index = new KDBush(places.length);
for (const { lat, lon } of places) index.add(lon, lat);
index.finish();

const app = express().get('/nearest', ({ query }, response) => {
  const [lat, lon, k] = [query.lat, query.lon, query.k].map(Number);
  const features = around(index, lon, lat, k).map((row) => {
    const place = places[row];
    return {
      type: 'Feature',
      id: place.id,
      geometry: { type: 'Point', coordinates: [place.lon, place.lat] },
      properties: { name: place.name },
      distance: 1000 * distance(lon, lat, place.lon, place.lat),
    };
  });
  response.json({ type: 'FeatureCollection', features });
});
const server = app.listen(0, '127.0.0.1', () => console.log(`Listening on http://127.0.0.1:${server.address().port}`));
