import { checkEditable } from '../../catalog/grants/granted-planner.ts';
import { draftOf, featureOf } from '../../collection/feature.ts';
import { LIMITS } from '../../collection/limits.ts';
import { InputError, show } from '../../core/errors.ts';
import { isObject, type Json, setMember } from '../../core/json.ts';
import type { AnyDraft, Item, Properties } from '../../table/item.ts';

/** Besides its own three, a patch may repeat the members of a Feature as it was read. */
const PATCHABLE = ['geometry', 'properties', 'expires', 'type', 'id', 'links', 'distance'];
const IN_GEOMETRY = ['type', 'coordinates', 'geometries', 'bbox'];

/** RFC 7396. It changes neither argument, and `__proto__` is a name like any other. */
function mergePatch(target: Json | undefined, patch: Json, depth = 0): Json {
  if (!isObject(patch)) return patch;
  if (depth > LIMITS.propertyDepth) throw new InputError(`The patch nests past ${LIMITS.propertyDepth} levels.`);
  const merged = isObject(target) ? { ...target } : {};
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) delete merged[name];
    else setMember(merged, name, mergePatch(Object.hasOwn(merged, name) ? merged[name] : undefined, value, depth + 1));
  }
  return merged;
}

function checkPatch({ id, members = {} }: Item, patch: Properties): void {
  for (const name in patch) {
    if (PATCHABLE.includes(name) || Object.hasOwn(members, name)) continue;
    throw new InputError(`A patch can't set ${show(name)}. Patch "geometry", "properties" or "expires".`);
  }
  for (const name in isObject(patch.geometry) ? patch.geometry : undefined) {
    if (IN_GEOMETRY.includes(name)) continue;
    throw new InputError(`A geometry has no ${show(name)}. To move the item, patch its "coordinates": [LON, LAT].`);
  }
  const given = typeof patch.id === 'number' ? String(patch.id) : (patch.id ?? id);
  if (given === id) return;
  throw new InputError(
    `The body has the id ${show(given)}, but the path or the search gives ${show(id)}. Leave it out of the body.`,
  );
}

/** What a merge patch of its Feature makes of an item. `position` is the patch's place in its batch, from 0. */
export function patched(item: Item, patch: Properties, position?: number): AnyDraft {
  checkEditable(item, patch.properties);
  let feature: Json;
  try {
    checkPatch(item, patch);
    // An expiry that the patch leaves out is kept anyway, and is slow to write as text and read back.
    feature = mergePatch(featureOf(item, false), patch);
  } catch (error) {
    if (position === undefined || !(error instanceof InputError)) throw error;
    throw new InputError(`Item ${position} (${show(item.id)}): ${error.message} Nothing was written.`);
  }
  const draft = draftOf(feature, position);
  if (patch.expires === null) draft.expires = null;
  return draft;
}
