// The options that shape the answers to a file. An entry here is a flag, and for a vote or an estimate a parameter of an upload.
import type { Declarations } from '../core/options.ts';
import type { Kind } from '../query/options.ts';

const prefix = {
  type: 'text',
  help: 'start the names of the added columns with this, in place of knn_ and place_',
  example: 'school_',
} as const;

export const JOB_OPTIONS = {
  nearest: {
    keep: { type: 'columns', help: "add only these of the place's columns", example: 'name,rating' },
    prefix,
  },
  classify: { shares: { type: 'switch', help: "add each label's share of the vote, as knn_share_LABEL" }, prefix },
  estimate: { prefix },
  summarize: { prefix },
} as const satisfies Record<Kind, Declarations>;
