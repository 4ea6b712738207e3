// The entry of a process that reads all of a doubtful folder, and dies in its parent's place. See damage.ts.
import { openDatabase } from './layout.ts';

const database = openDatabase(process.argv[2], { readOnly: true });
for (const _entry of database.getRange());
await database.close();
