import { readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { InputError } from '../../src/core/errors.ts';
import { Input } from '../../src/io/read/input.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';
import { readAll, readText, streamOf } from '../support/tables.ts';

const csvOf = (names) => `name,lat,lon\n${names.map((name) => `${name},47.37,8.54\n`).join('')}`;
const namesOf = ({ cells }) => cells.map((row) => row[0]);
const ASCII_MEGABYTE = Array(70_000).fill('Bern');

describe('sources', () => {
  test('a gzipped file is known by its content, and reports progress', async () => {
    const table = await readAll(tempFile('places.json', gzipSync(csvOf(['Zürich']))));
    expect(table).toMatchObject({ format: 'csv', gzipped: true, cells: [['Zürich', '47.37', '8.54']] });
    expect(table.progress()).toBe(1);
  });

  test('a byte at a time reads the same as whole', async () => {
    const text = '\ufeffname,lat,lon\r\n"é\r\nb",1.5,2.5\r\nc,3.5,4.5\r\n';
    for (const bytes of [text, gzipSync(text), iconv.encode(text, 'utf-16le')]) {
      const table = await readAll(streamOf(bytes, 1));
      expect([table.columns[0], namesOf(table), table.lines]).toEqual(['name', ['é\r\nb', 'c'], [2, 4]]);
    }
  });

  test('a stream can be read twice once spooled', async () => {
    const input = await Input.open(streamOf(gzipSync('abc')));
    await input.allowRereading();
    expect([`${await input.bytes()}`, `${await input.bytes()}`, input.gzipped]).toEqual(['abc', 'abc', true]);
    await input.close();
  });

  test('the copy of a stream has no name that a killed process could leave behind', async () => {
    const folder = tempDirectory();
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('TMPDIR', folder);
    const input = await Input.open(streamOf('abc'));
    await input.allowRereading();
    expect([readdirSync(folder), `${await input.bytes()}`]).toEqual([[], 'abc']);
    await input.close();

    vi.stubEnv('TMPDIR', `${folder}/none`);
    await expect((await Input.open(streamOf('abc'))).allowRereading()).rejects.toThrow(/ENOENT.*set TMPDIR/);
  });

  test('a folder and a missing file are named as such', async () => {
    await expect(readAll(tempDirectory())).rejects.toThrow(/is a folder/);
    await expect(readAll(`${tempDirectory()}/none.csv`)).rejects.toThrow(/no such file/);
  });

  test('maxBytes counts after gunzip', async () => {
    await expect(readText(gzipSync(csvOf(ASCII_MEGABYTE)), { maxBytes: 100_000 })).rejects.toThrow(/100,000 bytes/);
  });

  test.each([
    ['', /is empty/],
    ['\ufeff\r\n,,\r\n', /is empty/],
    [Buffer.from('d0cf11e0a1b11ae1', 'hex'), /\.xls/],
    [Buffer.from('0000270a00000000', 'hex'), /cut short/],
    ['PK\x03\x04\0\0stops.txt', /as xlsx or zip/],
    ['<?xml version="1.0"?><osm/>', /XML/],
    [
      Buffer.from('89504e470d0a1a0a0000000d', 'hex'),
      /not text, nor a binary format that can be read. Export it as CSV or GeoJSON.$/,
    ],
    [gzipSync(csvOf(ASCII_MEGABYTE)).subarray(0, 500), /cut short/],
  ])('refuses unreadable content %#', async (content, message) => {
    const error = await readText(content).catch((error) => error);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
  });

  test('one zero byte does not make text binary', async () => {
    expect(namesOf(await readText(csvOf(['a\0b'])))).toEqual(['a\0b']);
  });

  test('brackets in a header do not make it JSON', async () => {
    expect((await readText('[id],[lat],[lon]\na,1.5,2.5\n')).format).toBe('csv');
  });
});

describe('encodings', () => {
  test.each(['utf-8', 'utf-16le', 'utf-16be', 'utf-32le'])('%s with a byte-order mark', async (encoding) => {
    const table = await readText(iconv.encode(csvOf(['東京 😀']), encoding, { addBOM: true }));
    expect([table.columns[0], namesOf(table), table.notes]).toEqual(['name', ['東京 😀'], []]);
  });

  test.each(['utf-8', 'windows-1252'])('%s after a megabyte of ASCII', async (encoding) => {
    const table = await readText(iconv.encode(csvOf([...ASCII_MEGABYTE, 'Zürich']), encoding));
    expect([table.cells.at(-1)?.[0], table.encoding?.toLowerCase()]).toEqual(['Zürich', encoding]);
  });

  test.each([
    ['windows-1252', ['Café “Nord” 5 €', 'São Paulo']],
    ['shift_jis', ['東京', '大阪', 'さいたま市', '名古屋駅']],
    [
      'windows-1251',
      ['Государственный исторический музей', 'Центральный парк культуры и отдыха', 'Остановка на проспекте'],
    ],
    ['gbk', ['上海市人民广场', '北京市中国国家博物馆', '广州市文化公园', '天津市第一中学', '南京大学']],
  ])('%s is guessed, and said to be', async (encoding, names) => {
    const table = await readText(iconv.encode(csvOf(names), encoding));
    expect(namesOf(table)).toEqual(names);
    expect(table.notes.join()).toMatch(/`encoding`/);
  });

  test('--encoding overrules the guess, and reads UTF-16 that has no mark', async () => {
    const bytes = iconv.encode(csvOf(['北京', '上海']), 'gbk');
    expect(namesOf(await readText(bytes, { encoding: 'gbk' }))).toEqual(['北京', '上海']);
    await expect(readText(bytes, { encoding: 'klingon' })).rejects.toThrow(/"klingon" is unknown/);
    for (const encoding of ['utf-16le', 'utf-16be']) {
      const unmarked = iconv.encode(csvOf(['Łódź']), encoding);
      await expect(readText(unmarked)).rejects.toThrow(`Give { encoding: "${encoding}" }`);
      expect(namesOf(await readText(unmarked, { encoding }))).toEqual(['Łódź']);
    }
  });

  test('a guess made far into a file of queries is told', async () => {
    const input = iconv.encode(csvOf([...ASCII_MEGABYTE, 'Zürich']), 'windows-1252');
    const { stdout, stderr } = await nearmost(['nearest', tempFile('a.csv', csvOf(['Bern'])), '-'], { input });
    expect(stdout).toContain('Zürich');
    expect(stderr).toContain('Read as windows-1252');
  });

  test.each([20, 100_000])('a bad byte after %i rows of UTF-8 is refused', async (count) => {
    const bytes = Buffer.concat([Buffer.from(csvOf(Array(count).fill('Zürich'))), Buffer.from('\xe9,1,2\n', 'latin1')]);
    await expect(readText(bytes)).rejects.toThrow(new RegExp(`line ${count + 2}: .*not valid UTF-8.*encoding`));
  });

  test('characters are whole at any cut, and one that is cut short is refused', async () => {
    const names = ['é', '東', '😀', 'é😀東'];
    const bytes = Buffer.from(csvOf([...Array(300).fill('Bern'), ...names]));
    expect(namesOf(await readAll(streamOf(bytes, 1), { encoding: 'utf-8' })).slice(-4)).toEqual(names);
    const cut = Buffer.concat([bytes, Buffer.from([0xe6])]);
    await expect(readText(cut, { encoding: 'utf-8' })).rejects.toThrow(/line 306: /);
  });

  test.each([
    'Zürich',
    'Genève,Besançon,Orléans,Crêperie,Île,Sète,Vandœuvre,L’Haÿ',
    'Tromsø,Ålesund,Bærum,Hämeenlinna,Jyväskylä',
    'Logroño,A Coruña,Camões,Conceição,1ª Avenida',
    'Reykjavík,Þingvellir,Garðabær',
    'Forlì,Cantù,Salò',
    'München,Gießen,Größe,ÖBB',
    'Café',
    '48°N',
  ])('a small Western file is read: %s', async (list) => {
    const names = list.split(',');
    expect(namesOf(await readText(iconv.encode(csvOf(names), 'windows-1252')))).toEqual(names);
  });
});
