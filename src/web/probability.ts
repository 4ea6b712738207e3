// The chance that the vote is right. The server may first have to learn a model, or may refuse, so it is asked for apart.
import { formatPercent } from '../report/words.ts';
import type { Vote } from './answers.ts';
import { api, pathOf } from './api.ts';
import { byId } from './dom.ts';
import { messageOf } from './notice.ts';
import type { Trouble } from './status.ts';
import { isRefusal, type RunOptions, sleep, Task } from './task.ts';
import { questionPath, type View, votingOf } from './view.ts';

/** Each setting costs the server a model, so a slider must come to rest first. */
const PAUSE_MS = 400;
const MEANING = 'How often votes like this one were right, when places in this collection were left out and voted on.';

function say(text: string, title = ''): void {
  Object.assign(byId('probability'), { textContent: text, title });
}

export class Probability {
  private asked?: { view: View; vote: Partial<Vote> };
  private readonly task = new Task(
    (options) => this.ask(options),
    (trouble) => this.explain(trouble),
  );

  /** For the vote that is shown. */
  show(view: View, vote: Partial<Vote>): void {
    const before = this.asked;
    this.asked = { view, vote };
    const isSameQuestion = before !== undefined && questionPath(before.view) === questionPath(view);
    if (!isSameQuestion || !isSameVote(before.vote, vote)) say('');
    if (isSameQuestion) this.task.refresh();
    else this.task.restart();
  }

  clear(): void {
    this.asked = undefined;
    this.task.stop();
    say('');
  }

  private async ask({ signal }: RunOptions): Promise<void> {
    await sleep(PAUSE_MS, signal);
    if (!this.asked) return;
    const { view } = this.asked;
    const { results } = await api.post<{ results: (Vote & { probability: number | null })[] }>(
      pathOf(view.collection, 'classify'),
      { points: [{ lat: view.lat, lon: view.lon }], ...votingOf(view), uncertainty: true, neighbors: false },
      { signal, isBackground: true },
    );
    const [result] = results;
    // A write may have come between the two requests.
    if (result.probability === null || !isSameVote(result, this.asked.vote)) return say('');
    say(`${formatPercent(result.probability)} likely to be right`, MEANING);
  }

  private explain(trouble?: Trouble): void {
    if (trouble?.state === 'failed') {
      const reason = messageOf(trouble.error);
      say(`No probability${isRefusal(trouble.error) ? '' : ' yet'}. ${reason}`, reason);
    } else if (trouble && byId('probability').textContent === '') say('Working out how likely that is…');
  }
}

const isSameVote = (a: Partial<Vote>, b: Partial<Vote>) => a.label === b.label && a.confidence === b.confidence;
