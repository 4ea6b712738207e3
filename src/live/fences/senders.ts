// This process's senders, one for each fence that has a webhook.
import type { Fence } from './fence.ts';
import { Sender, type SenderHost } from './webhook.ts';
import { isAllowed } from './webhook-url.ts';

export class Senders {
  private readonly senders = new Map<string, Sender>();

  constructor(private readonly host: SenderHost) {}

  get size(): number {
    return this.senders.size;
  }

  /** Starts sending, if the fence has a webhook and something to send. */
  wake(fence: Fence): void {
    const { key, definition } = fence;
    if (definition.webhook === undefined) return;
    let sender = this.senders.get(key);
    if (!sender?.isFor(fence)) {
      void sender?.stop();
      sender = new Sender(key, definition.serial, this.host);
      this.senders.set(key, sender);
    }
    sender.wake();
  }

  /** Why this process can't send to a fence's webhook, if it has tried or may not. */
  failureOf(key: string, webhook: string): string | undefined {
    if (!isAllowed(webhook, this.host.hosts)) return 'this process may not send to that host';
    return this.senders.get(key)?.failure;
  }

  /** Stops those whose fence is gone, or no longer has a webhook. */
  stopUnused(): void {
    for (const [key, sender] of this.senders) {
      if (this.host.find(key)?.definition.webhook !== undefined) continue;
      this.senders.delete(key);
      void sender.stop();
    }
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.senders.values()].map((sender) => sender.stop()));
  }
}
