import { createRequire } from 'node:module';

/** The part of a pino logger that the service uses. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void> & {
  isLevelEnabled(level: string): boolean;
};

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** JSON lines on standard error. Only `debug` has a line for every request. */
export function createLog(level: LogLevel = 'info'): Log {
  const pino: typeof import('pino') = createRequire(import.meta.url)('pino');
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    process.stderr,
  );
}

/** An error without its message or fields, which may quote what a client sent. */
export function traceOf(error: unknown): object {
  if (!(error instanceof Error)) return { type: typeof error };
  const { name, code, stack = '', cause } = error as NodeJS.ErrnoException;
  const frames = stack.slice(stack.indexOf(error.message) + error.message.length).match(/(?<=^ +at ).*/gm);
  return { type: name, code, frames, cause: cause === undefined ? undefined : traceOf(cause) };
}
