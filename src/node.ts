export { FileCollection } from './http/file-collection.ts';
export { createRouter } from './http/router.ts';
export { columnValues, type PlaceTable, readPlaces } from './io/csv.ts';
