import { type Command, InvalidArgumentError, Option } from 'commander';
import { checkBasemap, checkPublicUrl, parseHost, parseOrigin } from '../../http/access/origins.ts';
import { LOG_LEVELS } from '../../http/log.ts';
import { SCALE_OPTIONS } from '../../io/options.ts';
import { parseWebhookHost } from '../../live/fences/webhook-url.ts';
import { withEnvironment } from '../environment.ts';
import { numberParser, withFlags, withReadFlags } from '../flags.ts';
import { checkScale } from '../options.ts';
import { withStoreOptions } from '../store-options.ts';

const parsePort = numberParser(
  'a port from 0 to 65535',
  (port) => Number.isInteger(port) && port >= 0 && port <= 65535,
);

/** Beside a service named nearmost, Kubernetes sets NEARMOST_PORT to that service's URL. */
const PORT_VARIABLE = /^(tcp:|$)/.test(process.env.NEARMOST_PORT ?? '') ? 'PORT' : 'NEARMOST_PORT';

/** Makes a value that the service would refuse a fault of usage. */
function checked(parse: (text: string) => string) {
  return (text: string) => {
    try {
      return parse(text.trim());
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message);
    }
  };
}

/** A parser for an option that may be repeated, or given values with commas between them. */
function listParser(parse: (text: string) => string) {
  return (text: string, earlier: string[] = []) => earlier.concat(text.split(',').map(checked(parse)));
}

const HELP = `
With NEARMOST_API_KEY set, requests need "Authorization: Bearer KEY", or a token. Without a key, only this machine is answered:
--host must be loopback, and --public-url is refused.

Examples:
  nearmost serve
  nearmost serve shops.csv --label brand --cors http://localhost:5173
  nearmost serve --data-dir /var/lib/nearmost --host 0.0.0.0 --public stores:name,kind
  NEARMOST_DATABASE_URL=postgres://app@db/maps nearmost serve`;

export function addServe(program: Command): void {
  const command = program
    .command('serve')
    .description('serve files and live collections over HTTP')
    .argument(
      '[files...]',
      'each is served read-only, named after its stem (with no file and no store named: world cities)',
    )
    .option('--label <column>', 'the column that votes unless a request names another, in the files that have it')
    .option('--time <column>', 'the column of dates or times that datetime= tests, in the files that have it')
    .addOption(
      new Option('--port <port>', 'the port, or 0 for any free one; NEARMOST_PORT sets it too')
        .env(PORT_VARIABLE)
        .argParser(parsePort)
        .default(8080),
    )
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--public-url <url>', 'the address that clients see behind a proxy; needs the key', checked(checkPublicUrl))
    .option('--allow-host <names>', 'host names to answer to, beside localhost and IP addresses', listParser(parseHost))
    .option(
      '--cors <origins>',
      'origins whose pages may call, such as https://app.example.com',
      listParser(parseOrigin),
    )
    .option(
      '--basemap <url>',
      'a MapLibre style for the map page, in place of the bundled outline',
      checked(checkBasemap),
    )
    .addOption(
      new Option(
        '--public <name[:properties]>',
        'a collection that anyone may read, such as stores or stores:name,kind',
      )
        .argParser((text, earlier: string[] = []) => [...earlier, text])
        .conflicts('publicRead'),
    )
    .option('--public-read', 'reads of everything, and small batches and files to answer, need no key')
    .option(
      '--rate-limit <requests>',
      'requests a second for each token, and each address of the public; 0 for no limit (default: 100)',
      numberParser('a number of requests a second, or 0', (rate) => rate >= 0),
    )
    .option(
      '--trust-proxy <addresses>',
      'proxies outside private networks whose X-Forwarded-For names the client, such as 203.0.113.0/24',
      listParser((text) => text),
    )
    .option(
      '--webhook-host <hosts>',
      "hosts that fences' webhooks may go to, such as hooks.example.com or 127.0.0.1:9000",
      listParser(parseWebhookHost),
    )
    .addOption(new Option('--log-level <level>', 'debug logs every request').choices(LOG_LEVELS).default('info'));
  withEnvironment(withReadFlags(withStoreOptions(withFlags(command, SCALE_OPTIONS))))
    .addHelpText('after', HELP)
    .action(async (files, options) => {
      checkScale(options);
      await (await import('../run/serve.ts')).serve(files, options);
    });
}
