// A model's answer depends on how far off the nearest place is. That distance is put on a logarithmic axis, where the
// model is piecewise linear. A *stage* is a position on that axis.
import { NEAREST, SIGNALS } from './signals.ts';
import type { Trials } from './trials.ts';

export interface DistanceAxis {
  /** Added to a distance before its logarithm is taken, so that 0 has one. */
  floor: number;
  /** The logarithm of the greatest distance, over that of `floor`. */
  span: number;
}

/** How many straight pieces a curve along the axis has. */
export const PIECES = 6;
/** At this many times the greatest distance that it learned from, a model knows no more than the base rate. */
const FADED = 3;

export function distanceAxisOf({ signals, outcomes }: Trials): DistanceAxis {
  const distances = outcomes
    .map((_, trial) => signals[SIGNALS * trial + NEAREST])
    .filter((distance) => distance > 0)
    .sort();
  if (distances.length === 0) return { floor: 1e-9, span: Math.LN2 };
  const floor = distances[Math.floor(distances.length / 20)];
  return { floor, span: Math.log1p(distances[distances.length - 1] / floor) };
}

/** From 0 on a place's own spot to 1 at the greatest distance that was learned from, and on past that. */
export const stageOf = ({ floor, span }: DistanceAxis, distance: number) => Math.log1p(distance / floor) / span;

/** How much of an answer at this stage is the base rate's. */
export const fadeAt = ({ span }: DistanceAxis, stage: number) =>
  Math.min(1, Math.max(0, ((stage - 1) * span) / Math.log(FADED)));

/** Writes how far a stage has come along each piece, from 0 to 1. */
export function writePieces(stage: number, terms: Float64Array, at: number): void {
  for (let piece = 0; piece < PIECES; piece++) terms[at + piece] = Math.min(1, Math.max(0, PIECES * stage - piece));
}
