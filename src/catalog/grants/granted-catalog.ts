// A catalog as a caller with grants has it. Routes reach collections through nothing else, so none can show too much.
// Whether the caller may take a route's action on a collection at all has been settled by then.
import type { Collection } from '../../collection/collection.ts';
import { prepareView, viewOf } from '../../collection/view.ts';
import { show } from '../../core/errors.ts';
import type { Steps } from '../../core/steps.ts';
import type { Catalog } from '../catalog.ts';
import { type CallerFences, GrantedFences } from './granted-fences.ts';
import { GrantedPlanner } from './granted-planner.ts';
import { forbidden, type Grants } from './grants.ts';

type Reads = 'list' | 'find' | 'get' | 'isWritable' | 'closing' | 'watches';
type CollectionWrites = 'configure' | 'create' | 'drop' | 'checkBatch' | 'previewReplace';
type ItemWrites = 'writeBatch' | 'put' | 'patch' | 'writePatches' | 'claim' | 'remove';

/** What routes may use of a catalog. Whatever is added here has to be given its meaning under grants. */
export interface CallerCatalog extends Pick<Catalog, Reads | CollectionWrites | ItemWrites> {
  fences: CallerFences;
}

type Arguments<Method extends CollectionWrites | ItemWrites> = Parameters<Catalog[Method]>;

export class GrantedCatalog implements CallerCatalog {
  private narrowed: Catalog | undefined = undefined;

  constructor(
    private readonly catalog: Catalog,
    private readonly grants: Grants,
  ) {}

  get closing(): AbortSignal {
    return this.catalog.closing;
  }

  /** A watch reads its answers through this catalog, and is only woken by those. */
  get watches() {
    return this.catalog.watches;
  }

  get fences(): CallerFences {
    return new GrantedFences(this.catalog.fences, this.grants, (name) => this.find(name));
  }

  list(): Collection[] {
    return this.catalog.list().flatMap((whole) => (this.grants.allows('read', whole.name) ? this.viewOf(whole) : []));
  }

  find(name: string): Collection | undefined {
    const whole = this.catalog.find(name);
    return whole && this.viewOf(whole);
  }

  /** To a caller who may only write, it is empty. */
  get(name: string): Collection {
    return this.viewOf(this.catalog.get(name));
  }

  /** The long work that reading a collection would otherwise do without a pause, if there is any. */
  prepare(name: string): Steps | undefined {
    const whole = this.catalog.find(name);
    return whole && prepareView(whole, this.grants.scopes('read', name));
  }

  isWritable(name: string): boolean {
    return this.catalog.isWritable(name);
  }

  configure(...given: Arguments<'configure'>) {
    return this.catalog.configure(...given);
  }

  create(name: string) {
    return this.catalog.create(name);
  }

  drop(name: string) {
    return this.catalog.drop(name);
  }

  /** Before a file is read. Its label and its row numbers are then checked against the items that are there. */
  checkBatch(...given: Arguments<'checkBatch'>): void {
    const [name] = given;
    const catalog = this.forReplacing(name);
    if (!this.grants.allowsWhole('read', name)) {
      throw forbidden(`A file is checked against the items of ${show(name)}, so it needs a grant to read them all too`);
    }
    catalog.checkBatch(...given);
  }

  previewReplace(name: string, drafts: Arguments<'writeBatch'>[2], options?: Arguments<'writeBatch'>[3]) {
    return this.forReplacing(name).previewReplace(name, drafts as never, options);
  }

  writeBatch(...given: Arguments<'writeBatch'>) {
    const [kind, name] = given;
    return (kind === 'replace' ? this.forReplacing(name) : this.forWriting(name)).writeBatch(...given);
  }

  put(...given: Arguments<'put'>) {
    return this.forWriting(given[0]).put(...given);
  }

  patch(...given: Arguments<'patch'>) {
    return this.forWriting(given[0]).patch(...given);
  }

  writePatches(...given: Arguments<'writePatches'>) {
    return this.forWriting(given[0]).writePatches(...given);
  }

  claim(...given: Arguments<'claim'>) {
    const [name] = given;
    if (this.grants.allows('read', name)) return this.forWriting(name).claim(...given);
    throw forbidden(`A claim searches ${show(name)}, so it needs a grant to read as well as to write`);
  }

  remove(...given: Arguments<'remove'>) {
    return this.forWriting(given[0]).remove(...given);
  }

  private viewOf(whole: Collection): Collection {
    return viewOf(whole, this.grants.scopes('read', whole.name));
  }

  private forWriting(name: string): Catalog {
    const { catalog, grants } = this;
    if (grants.allowsWhole('write', name) && grants.allowsWhole('read', name)) return catalog;
    this.narrowed ??= catalog.planningWith((planner) => new GrantedPlanner(planner, grants));
    return this.narrowed;
  }

  private forReplacing(name: string): Catalog {
    if (this.grants.allowsWhole('write', name)) return this.catalog;
    throw forbidden(`Replacing the items of ${show(name)} needs a grant to write with no ids, filter or properties`);
  }
}
