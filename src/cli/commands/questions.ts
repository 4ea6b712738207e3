import type { Command } from 'commander';
import { addQuestion } from '../options.ts';

export function addQuestions(program: Command): void {
  addQuestion(program, 'nearest', 'list the places nearest to a point, or to every row of a file', [
    'cities.csv --lat 48.85 --lon 2.35 -k 3',
    'stores.geojson customers.csv -k 1 --max-distance 5km -o pairs.csv',
    'shops.csv --self --within 25m --keep name',
    'amenities.csv homes.csv -k 1 --per kind',
    'songs.csv --features 2-65 --metric cosine new-songs.csv',
  ]);
  addQuestion(program, 'classify', 'label a point, or every row of a file, by a vote of the nearest places', [
    'places.xlsx gps.csv --label zone -o labeled.csv',
    'cities.csv --label country --lat -22.5 --lon 17.1',
    'iris.csv --label species --features 1-4 --vector 5.1,3.5,1.4,0.2',
  ]);
  addQuestion(program, 'estimate', 'estimate a number at a point, or at every row of a file, from the nearest places', [
    'wells.csv sites.geojson --value depth --weights distance -o sites-depth.geojson',
    'sales.parquet --value price --lat 51.5 --lon -0.12 --max-distance 500m',
  ]);
  addQuestion(
    program,
    'summarize',
    'count the places around a point, or every row of a file, and sum up their numbers',
    [
      'shops.csv sites.csv --within 500m --mean rating',
      'shops.csv districts.geojson --within 0',
      'amenities.csv homes.csv -k 1 --per kind',
    ],
  );
}
