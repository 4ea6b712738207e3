// A filter's syntax tree. Every literal in it has been checked.
import type { GeoJsonGeometry } from '../shape/geometry.ts';
import type { Lens, Scalar } from './values.ts';

/** A property, a cell of the query, or else a value. */
export interface Operand {
  property?: string;
  query?: string;
  value?: Scalar;
}

export type Comparison = '=' | '<' | '<=' | '>' | '>=';

export type Condition =
  /** Null is unknown. */
  | { type: 'constant'; value: boolean | null }
  | { type: 'and' | 'or'; parts: Condition[] }
  | { type: 'not'; part: Condition }
  /** Where a property meets a value, the property is on the left. */
  | { type: 'compare'; subject: Operand; comparison: Comparison; other: Operand; lens?: Lens }
  | { type: 'in'; subject: Operand; values: Scalar[]; lens?: Lens }
  | { type: 'like'; subject: Operand; pattern: string; lens?: Lens }
  | { type: 'null'; subject: Operand }
  /** The item's geometry shares a point with this one. */
  | { type: 'intersects'; geometry: GeoJsonGeometry }
  /** The subject is a list. A lone value counts as a list of one. */
  | { type: 'contains' | 'containedBy' | 'overlaps'; subject: Operand; values: Scalar[] };

export type Spatial = Extract<Condition, { type: 'intersects' }>;

export const joined = (type: 'and' | 'or', parts: Condition[]): Condition =>
  parts.length === 1 ? parts[0] : { type, parts };

/** The names that it mentions, each once, in order. */
export function propertiesOf(condition: Condition, names: string[] = []): string[] {
  const add = ({ property }: Operand) => property === undefined || names.includes(property) || names.push(property);
  if ('parts' in condition) for (const part of condition.parts) propertiesOf(part, names);
  else if ('part' in condition) propertiesOf(condition.part, names);
  else if ('subject' in condition) add(condition.subject);
  if ('other' in condition) add(condition.other);
  return names;
}

/** The property that `name` is said to equal, as `country` is in `country = DE`. */
export function equatedWith(condition: Condition, name: string): string | undefined {
  if ('parts' in condition) return condition.parts.map((part) => equatedWith(part, name)).find(Boolean);
  if ('part' in condition) return equatedWith(condition.part, name);
  const isEquated = condition.type === 'compare' && condition.comparison === '=' && condition.other.property === name;
  return isEquated ? condition.subject.property : undefined;
}

/** Its conditions on the geometry. */
export function spatialParts(condition: Condition): Spatial[] {
  if ('parts' in condition) return condition.parts.flatMap(spatialParts);
  if ('part' in condition) return spatialParts(condition.part);
  return condition.type === 'intersects' ? [condition] : [];
}

/** The one property that decides it, if there is one. */
export function soleProperty(condition: Condition): string | undefined {
  const names = propertiesOf(condition);
  return names.length === 1 && spatialParts(condition).length === 0 ? names[0] : undefined;
}
