export interface Target {
  work: string;
  target: string;
  figure: string;
  met: boolean;
}

/** Three significant digits. */
export const figure = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
export const times = (ratio: number) => `${ratio.toFixed(2)}×`;
export const microsEach = (milliseconds: number, count: number) => figure((1000 * milliseconds) / count);

/** Prints a Markdown table's head, and returns what prints a row, so that rows appear as they are measured. */
export function startTable(caption: string, columns: string[]): (...cells: (string | number)[]) => void {
  const printRow = (...cells: (string | number)[]) => console.log(`| ${cells.join(' | ')} |`);
  console.log(`${caption}\n`);
  printRow(...columns);
  printRow(...columns.map(() => '---'));
  return printRow;
}

export function speedup(work: string, target: number, ratio: number): Target {
  return { work, target: `≥ ${target}×`, figure: times(ratio), met: ratio >= target };
}

export function printTargets(targets: Target[]): void {
  const printRow = startTable('\nTargets:', ['Work', 'Target', 'Figure', 'Met']);
  for (const row of targets) printRow(row.work, row.target, row.figure, row.met ? 'yes' : '**no**');
  console.log();
}
