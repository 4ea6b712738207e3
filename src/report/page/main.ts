// Runs in the report's page. Text reaches the document only as text nodes.
import './style.css';
import type { Content } from '../content.ts';
import { readBlock } from './dom.ts';
import { drawErrors } from './errors.ts';
import { drawLabels } from './labels.ts';
import { drawMap } from './map.ts';
import { drawMatrix } from './matrix.ts';
import { drawPromise } from './promise.ts';
import { drawByDistance, drawByK } from './scores.ts';

const content = readBlock<Content>('content');
const fill = (id: string, draw: () => Node[]) => document.getElementById(id)?.append(...draw());

fill('promise', () => drawPromise(content));
fill('by-k', () => drawByK(content));
fill('by-distance', () => drawByDistance(content));
fill('map', () => drawMap(content));
if (content.kind === 'labels') {
  fill('matrix', () => drawMatrix(content.matrix));
  fill('labels', () => drawLabels(content.labels));
} else {
  fill('errors', () => drawErrors(content));
}
