export { FileCollection } from './http/file-collection.ts';
export { createRouter } from './http/router.ts';
export { type Dataset, type DatasetOptions, readDataset } from './io/dataset.ts';
