// The parts of a workbook of one sheet that are the same whatever the sheet holds.

export const XML_START = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
export const SPREADSHEET_XMLNS = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
export const SHEET_PATH = 'xl/worksheets/sheet1.xml';
export const STRINGS_PATH = 'xl/sharedStrings.xml';

const NUMBER_FORMATS = {
  integer: '0',
  pointZero: '0.0',
  date: 'yyyy\\-mm\\-dd',
  time: 'hh:mm:ss',
  timeFraction: 'hh:mm:ss.000',
  timestamp: 'yyyy\\-mm\\-dd\\ hh:mm:ss',
  timestampFraction: 'yyyy\\-mm\\-dd\\ hh:mm:ss.000',
};
/** Lower ids are those of built-in formats. */
const FIRST_FORMAT_ID = 164;
const STYLES = ['plain', 'heading', ...Object.keys(NUMBER_FORMATS)];

export type Style = 'heading' | keyof typeof NUMBER_FORMATS;
export const styleIndex = (style: Style) => STYLES.indexOf(style);

const list = (name: string, items: string[]) => `<${name} count="${items.length}">${items.join('')}</${name}>`;

function styles(): string {
  const formats = Object.values(NUMBER_FORMATS);
  const font = (weight: string) => `<font>${weight}<sz val="11"/><name val="Calibri"/></font>`;
  const fill = (pattern: string) => `<fill><patternFill patternType="${pattern}"/></fill>`;
  const style = (format: number, font: number) =>
    `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`;
  const lists = [
    list(
      'numFmts',
      formats.map((code, at) => `<numFmt numFmtId="${FIRST_FORMAT_ID + at}" formatCode="${code}"/>`),
    ),
    list('fonts', [font(''), font('<b/>')]),
    list('fills', [fill('none'), fill('gray125')]),
    list('borders', ['<border><left/><right/><top/><bottom/><diagonal/></border>']),
    list('cellStyleXfs', ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
    list('cellXfs', [style(0, 0), style(0, 1), ...formats.map((_, at) => style(FIRST_FORMAT_ID + at, 0))]),
    list('cellStyles', ['<cellStyle name="Normal" xfId="0" builtinId="0"/>']),
  ];
  return `<styleSheet xmlns="${SPREADSHEET_XMLNS}">${lists.join('')}</styleSheet>`;
}

function relationships(targets: Record<string, string>): string {
  const items = Object.entries(targets).map(
    ([kind, target], at) => `<Relationship Id="rId${at + 1}" Type="${RELATIONSHIPS}/${kind}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join('')}</Relationships>`;
}

const contentType = (path: string, kind: string) =>
  `<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`;

/** By path, each without `XML_START`. */
export const WORKBOOK_PARTS = {
  '[Content_Types].xml': [
    `<Types xmlns="${SCHEMAS}/package/2006/content-types">`,
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
    '<Default Extension="xml" ContentType="application/xml"/>',
    contentType('xl/workbook.xml', 'sheet.main'),
    contentType('xl/styles.xml', 'styles'),
    contentType(STRINGS_PATH, 'sharedStrings'),
    contentType(SHEET_PATH, 'worksheet'),
    '</Types>',
  ].join(''),
  '_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
  'xl/workbook.xml': [
    `<workbook xmlns="${SPREADSHEET_XMLNS}" xmlns:r="${RELATIONSHIPS}"><bookViews><workbookView/></bookViews>`,
    '<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
  ].join(''),
  'xl/_rels/workbook.xml.rels': relationships({
    worksheet: 'worksheets/sheet1.xml',
    styles: 'styles.xml',
    sharedStrings: 'sharedStrings.xml',
  }),
  'xl/styles.xml': styles(),
};
