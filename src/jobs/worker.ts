// The entry of a worker thread. See crew.ts.
import { workerData } from 'piscina';
import type { Briefing } from './crew.ts';
import { openModel } from './model.ts';
import { pieceWorker } from './work.ts';

const { model, plan, layout } = workerData as Briefing;

export default pieceWorker(await openModel(model), plan, layout);
