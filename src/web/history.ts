// Keeps the view in the URL, with an entry in the browser's history for each step that Back should undo.
import { type Camera, fragmentOf, type View } from './view.ts';

/** Browsers limit how often a page may change its URL. */
const PAUSE_MS = 200;

/** Changes in a row that have the same gesture, such as one drag or the typing in one field, are one step. */
export type Gesture = string | symbol;

export class ViewHistory {
  private gesture?: Gesture;
  private timer?: ReturnType<typeof setTimeout>;

  /** `follow` is called when the user goes back or forward, or edits the URL. */
  constructor(
    private readonly current: () => [Partial<View>, Camera?],
    follow: () => void,
  ) {
    addEventListener('popstate', () => {
      clearTimeout(this.timer);
      this.gesture = undefined;
      follow();
    });
  }

  /** Call it before the view changes. */
  step(gesture: Gesture = Symbol()): void {
    if (gesture !== this.gesture) {
      history.replaceState(null, '', fragmentOf(...this.current()));
      history.pushState(null, '');
    }
    this.gesture = gesture;
    this.save();
  }

  save(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => history.replaceState(null, '', fragmentOf(...this.current())), PAUSE_MS);
  }
}
