export { FileCollection } from './http/file-collection.ts';
export { createRouter } from './http/router.ts';
export { readPlaces } from './io/csv.ts';
export { columnValues, type PlaceTable } from './io/table.ts';
