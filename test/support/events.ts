// Reads a stream of server-sent events, and keeps a watch's list as a client would.
import { once } from 'node:events';
import { get, type IncomingMessage, type RequestOptions } from 'node:http';

export interface StreamEvent {
  event: string;
  id: string | undefined;
  // biome-ignore lint/suspicious/noExplicitAny: any JSON
  data: any;
}

/** Resolves once the headers have come. */
export async function openEvents(url: string, hear: (event: StreamEvent) => void, options: RequestOptions = {}) {
  const headers = { accept: 'text/event-stream', ...options.headers };
  const request = get(url, { agent: false, ...options, headers });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  let rest = '';
  response.setEncoding('utf8').on('data', (text) => {
    const blocks = (rest + text).split('\n\n');
    rest = blocks.pop() as string;
    for (const block of blocks) {
      const [, event, id, data] = /^event: (.*)\n(?:id: (.*)\n)?data: ([^\r\n]*)$/.exec(block) ?? [];
      if (event) hear({ event, id, data: JSON.parse(data) });
      else if (!/^(:|retry: \d+)$/.test(block)) throw new Error(`Not an event: ${block.slice(0, 200)}`);
    }
  });
  request.on('error', () => {});
  const ended = new Promise<boolean>((resolve) =>
    response.on('error', () => {}).on('close', () => resolve(response.complete)),
  );
  return { response, ended, close: () => void request.destroy() };
}

export async function openWatch(url: string, options?: RequestOptions) {
  const events: StreamEvent[] = [];
  const features: { id: string }[] = [];
  function apply(heard: StreamEvent): void {
    const { event, id, data } = heard;
    events.push(heard);
    if (event === 'snapshot') features.push(...data.features);
    if (event === 'snapshot' || event === 'problem') return;
    const at = features.findIndex((feature) => feature.id === data.id);
    if (at < 0 !== (event === 'enter')) throw new Error(`An ${event} for ${data.id} is out of turn.`);
    if (at >= 0) features.splice(at, 1);
    if (event !== 'exit') features.splice(Number(id), 0, data);
  }
  const told = () => events.slice(1).map(({ event, data }) => `${event} ${data.id ?? data.status}`);
  return { ...(await openEvents(url, apply, options)), events, features, told };
}
