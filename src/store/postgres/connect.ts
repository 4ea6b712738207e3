// Finds a server as libpq does: each host in order, each of its addresses, with TLS or without as sslmode allows.
import { randomInt } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import pg from 'pg';
import { InputError } from '../../core/errors.ts';
import { LONGEST_TIMER_MS } from '../../core/scheduler.ts';
import { tlsAttempts } from './tls.ts';
import type { DatabaseUrl, Host, Parameters } from './url.ts';

const CANNOT_CONNECT_NOW = '57P03';
const NO_TLS = 'The server does not support SSL connections';
const NO_PASSWORD = /^SASL.*client password must be.*/;
/** OpenSSL's codes for a certificate that leads to no trusted root. */
const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|UNABLE_TO_GET_ISSUER_CERT|UNABLE_TO_VERIFY_LEAF/;

const IS_STANDBY = 'pg_is_in_recovery()';
const IS_READ_ONLY = "current_setting('transaction_read_only')::boolean";
/** For each value of target_session_attrs, when a server is passed over, and why. */
const UNSUITABLE = {
  any: undefined,
  primary: [IS_STANDBY, 'it is a standby'],
  standby: [`NOT ${IS_STANDBY}`, 'it is not a standby'],
  'read-write': [IS_READ_ONLY, 'it is read-only'],
  'read-only': [`NOT ${IS_READ_ONLY}`, 'it is not read-only'],
};
type Kind = keyof typeof UNSUITABLE;

class Unsuitable extends Error {}

const isUnixSocket = ({ name, address }: Host) => address === undefined && name.startsWith('/');

/** The driver binds the channel only where the server offers to. Any other request must end before it is answered. */
function requireChannelBinding({ connection }: pg.Client): void {
  const refuse = () => {
    connection.stream.destroy();
    connection.emit('error', new Error('it does not offer the channel binding that channel_binding=require asks for'));
  };
  let isBound = false;
  connection.on('authenticationCleartextPassword', refuse).on('authenticationMD5Password', refuse);
  connection.on('authenticationSASL', ({ mechanisms }) => {
    if (!mechanisms.includes('SCRAM-SHA-256-PLUS') || !('encrypted' in connection.stream)) refuse();
  });
  connection.on('authenticationSASLFinal', () => {
    isBound = true;
  });
  connection.on('authenticationOk', () => isBound || refuse());
}

function createClient(parameters: Parameters, host: Host, ssl: ConnectionOptions | false, socket: Socket): pg.Client {
  const { address, port } = host;
  // The driver keeps the host's name, for the certificate and the password file, while the socket goes to the address.
  if (address) socket.connect = () => Socket.prototype.connect.bind(socket)({ port, host: address } as never);
  const config = {
    host: host.name,
    port,
    database: parameters.dbname,
    user: parameters.user,
    password: parameters.password,
    options: parameters.options,
    application_name: parameters.application_name,
    fallback_application_name: parameters.fallback_application_name,
    keepAlive: parameters.keepalives !== 0,
    keepAliveInitialDelayMillis: 1000 * parameters.keepalives_idle,
    enableChannelBinding: ssl !== false && parameters.channel_binding !== 'disable',
    sslnegotiation: ssl ? parameters.sslnegotiation : 'postgres',
    ssl,
    stream: () => socket,
  };
  // Until it is handed over, a failure shows as a rejection.
  const client = new pg.Client(config).on('error', () => {});
  if (parameters.channel_binding === 'require') requireChannelBinding(client);
  return client;
}

/** Gives a session at one address, or the reason for each attempt that failed. */
async function tryAddress(parameters: Parameters, host: Host, kind: Kind, signal: AbortSignal) {
  const errors: Error[] = [];
  const limit = parameters.connect_timeout > 0 ? 1000 * parameters.connect_timeout : Infinity;
  for (const ssl of isUnixSocket(host) ? [false as const] : tlsAttempts(parameters)) {
    signal.throwIfAborted();
    const socket = new Socket();
    const client = createClient(parameters, host, ssl, socket);
    let isAnswering = false;
    socket.once('connect', () => {
      isAnswering = true;
    });
    const giveUp = () => {
      isAnswering = false;
      client.connection.stream.destroy(new Error('it did not answer in time'));
    };
    const timer = setTimeout(giveUp, Math.min(limit, LONGEST_TIMER_MS));
    signal.addEventListener('abort', giveUp);
    try {
      await client.connect();
      const [test, reason] = UNSUITABLE[kind] ?? ['false'];
      if ((await client.query(`SELECT WHERE ${test}`)).rowCount) throw new Unsuitable(reason);
      return client;
    } catch (error) {
      errors.push(error as Error);
      client.connection.stream.destroy();
      if (!isAnswering || error instanceof Unsuitable) break;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  }
  // That a server has no TLS is a reason only where nothing else was allowed.
  return errors.length > 1 ? errors.filter(({ message }) => message !== NO_TLS) : errors;
}

async function addressesOf(host: Host): Promise<Host[]> {
  if (host.address !== undefined || isUnixSocket(host)) return [host];
  return (await lookup(host.name, { all: true })).map(({ address }) => ({ ...host, address }));
}

function shuffled(hosts: Host[]): Host[] {
  const left = [...hosts];
  return hosts.flatMap(() => left.splice(randomInt(left.length), 1));
}

function kindsOf({ target_session_attrs: wanted }: Parameters, needsPrimary: boolean): Kind[] {
  if (!needsPrimary) return wanted === 'prefer-standby' ? ['standby', 'any'] : [wanted];
  if (wanted === 'read-write' || wanted === 'read-only') return [wanted];
  if (wanted !== 'standby') return ['primary'];
  throw new InputError('Only export can use a standby. Take target_session_attrs out of the database URL.');
}

/** A server that turns the login down ends the search, as in libpq. */
const isLoginRefused = (error: Error) => error instanceof pg.DatabaseError && error.code !== CANNOT_CONNECT_NOW;

function reasonOf({ code = '', message }: NodeJS.ErrnoException): string {
  if (!UNKNOWN_AUTHORITY.test(code)) return message.replace(NO_PASSWORD, 'it asks for a password');
  return "its certificate is from an unknown authority (name that authority's file with sslrootcert=)";
}

export async function connect(url: DatabaseUrl, needsPrimary: boolean, signal: AbortSignal): Promise<pg.Client> {
  const { parameters } = url;
  const hosts = parameters.load_balance_hosts === 'random' ? shuffled(url.hosts) : url.hosts;
  const reasons = new Set<string>();
  const failure = () => new Error([...reasons].join('; '));
  for (const kind of kindsOf(parameters, needsPrimary)) {
    for (const host of hosts) {
      const prefix = hosts.length > 1 ? `at ${host.name}:${host.port}, ` : '';
      const note = (error: Error) => reasons.add(prefix + reasonOf(error));
      for (const address of (await addressesOf(host).catch((error) => void note(error))) ?? []) {
        const result = await tryAddress(parameters, address, kind, signal);
        if (!Array.isArray(result)) return result;
        for (const error of result) note(error);
        if (result.some(isLoginRefused)) throw failure();
      }
    }
  }
  throw failure();
}
