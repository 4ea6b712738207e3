// Where webhooks may go. Whoever makes a fence must not be able to aim the server at any address that it can reach.
import { InputError, optionError, show } from '../../core/errors.ts';
import { msg, option, type Wording, word } from '../../core/message.ts';

const LONGEST_URL = 2048;
const DEFAULT_PORTS: Record<string, string | undefined> = { 'http:': '80', 'https:': '443' };

const portOf = ({ port, protocol }: URL) => port || DEFAULT_PORTS[protocol];

/** A host name or an address, and perhaps a port, in the form in which `isAllowed` compares them. */
export function parseWebhookHost(text: string): string {
  const [, name, port] = /^(\[[\da-f:.]+\]|[^\s:/@*?#\\]+)(?::(\d+))?$/i.exec(text) ?? [];
  if (name === undefined || !URL.canParse(`http://${text}`)) {
    throw new InputError(`${show(text)} is not a host. Give one such as hooks.example.com or 127.0.0.1:9000.`);
  }
  const { hostname } = new URL(`http://${name}`);
  return port === undefined ? hostname : `${hostname}:${Number(port)}`;
}

export function isAllowed(webhook: string, hosts: string[]): boolean {
  const url = new URL(webhook);
  return hosts.includes(url.hostname) || hosts.includes(`${url.hostname}:${portOf(url)}`);
}

export function checkWebhookUrl(webhook: string): void {
  const url = webhook.length <= LONGEST_URL && URL.canParse(webhook) ? new URL(webhook) : undefined;
  if (!url || !DEFAULT_PORTS[url.protocol] || url.username || url.password) {
    throw optionError(
      `webhook must be a URL like https://example.com/hook, with no password and at most ${LONGEST_URL} characters.`,
      'webhook',
    );
  }
}

/** `wording` names options to whoever runs the service. */
export function checkWebhookHost(webhook: string, hosts: string[], wording?: Wording): void {
  if (isAllowed(webhook, hosts)) return;
  const cure = word(msg`Name that host with ${option('webhookHosts')} when the server starts.`, wording);
  throw optionError(`Webhooks may not go to ${show(new URL(webhook).host)}. ${cure}`, 'webhook');
}
