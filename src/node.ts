export { FileCollection } from './http/file-collection.ts';
export { createRouter } from './http/router.ts';
export { type Dataset, type DatasetOptions, readDataset } from './io/dataset.ts';
export { readPoints } from './io/extract.ts';
export { openTable } from './io/open.ts';
export type { ReadOptions } from './io/options.ts';
export { parsePiece } from './io/pieces.ts';
export { findLayout, type Layout } from './io/points.ts';
export type { Cell, Rows, Table } from './io/table.ts';
