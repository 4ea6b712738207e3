// What a fence is asked to do, and the checks of that.
import { randomBytes } from 'node:crypto';
import { optionError, show } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { checkOptionNames, checkValues, type Declarations } from '../../core/options.ts';
import { parseFilter } from '../../filter/parse.ts';
import { checkWebhookUrl } from './webhook-url.ts';

export const FENCE_OPTIONS = {
  zones: { type: 'text', help: 'the collection whose items are the zones: shapes, or points', required: true },
  within: { type: 'distance', help: 'an item enters a zone when it comes this near', default: 0 },
  margin: { type: 'distance', help: 'an item leaves a zone when it is this much farther than within', default: 0 },
  filter: {
    type: 'text',
    help: "follow only the items that pass, where query.NAME is the zone's property",
    example: '"job = query.id"',
  },
  webhook: { type: 'text', help: 'the URL to post the events to' },
  secret: { type: 'text', help: "the webhook's signing secret; one is made if it is left out" },
} as const satisfies Declarations;

export interface FenceOptions {
  /** The collection whose items are the zones: shapes, or points. They may move too. */
  zones: string;
  /** An item enters a zone when it comes within this many metres. 0 by default. */
  within?: number;
  /** It leaves when it is more than `within + margin` away. 0 by default. */
  margin?: number;
  /** CQL2 text that an item must pass. `query.NAME` is the zone's property. */
  filter?: string;
  /** The URL to post the events to. Its host must be among the catalog's `webhookHosts`. */
  webhook?: string;
  /** `whsec_` and the base64 of 24 to 64 bytes. By default the fence keeps the one it has, or is given one. */
  secret?: string;
}

/** As it is stored. */
export interface Definition extends FenceOptions {
  within: number;
  margin: number;
  /** Tells it from an earlier fence of the same name. */
  serial: number;
  /** The last event before it had a webhook. */
  sendsAfter?: number;
  /** Its zones were a served file, which the store knows nothing of. */
  hasFileZones?: boolean;
}

const SECRET = /^whsec_(?=.{32,88}$)([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;
/** Half the way round the globe. */
const FARTHEST = 20_100_000;

export const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

/** The options alone, so that a fence's status can be put back as it was read. */
export function withoutStatus(given: FenceOptions, path: { collection: string; name: string }): FenceOptions {
  if (!isObject(given)) return given;
  const { collection, name, seq, dropped, inside, delivery, ...options } = given as Record<string, unknown>;
  for (const [member, value] of Object.entries({ collection, name })) {
    const own = path[member as keyof typeof path];
    if (value === undefined || value === own) continue;
    throw optionError(`${member} is ${show(value)}, but this fence's is ${show(own)}. Leave it out.`, member, value);
  }
  return options as unknown as FenceOptions;
}

export function checkFenceOptions(options: FenceOptions): void {
  checkOptionNames(options, Object.keys(FENCE_OPTIONS));
  checkValues(FENCE_OPTIONS, options);
  for (const name of ['within', 'margin'] as const) {
    const metres = options[name] ?? 0;
    if (metres > FARTHEST) throw optionError(`${name} is ${show(metres)} m, farther than any place is.`, name, metres);
  }
  const { filter, webhook, secret } = options;
  if (filter !== undefined) parseFilter(filter);
  if (webhook !== undefined) checkWebhookUrl(webhook);
  if (secret === undefined) return;
  if (webhook === undefined) throw optionError('secret signs a webhook. Give a webhook, or leave it out.', 'secret');
  if (!SECRET.test(secret)) {
    throw optionError('secret must be "whsec_" and then 24 to 64 bytes in base64. Leave it out to get one.', 'secret');
  }
}
