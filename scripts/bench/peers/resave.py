"""Saves a CSV file again beside it, in other formats. A workbook gets only the first rows: FILE WORKBOOK_ROWS FORMAT..."""
import sys

import pandas as pd

source, workbook_rows, *formats = sys.argv[1:]
frame = pd.read_csv(source)
writers = {
    "csv.gz": lambda path: frame.to_csv(path, index=False, compression={"method": "gzip", "compresslevel": 1}),
    "json": lambda path: frame.to_json(path, orient="records"),
    "ndjson": lambda path: frame.to_json(path, orient="records", lines=True),
    "parquet": frame.to_parquet,
    "xlsx": lambda path: frame.head(int(workbook_rows)).to_excel(path, index=False),
}
for extension in formats:
    writers[extension](source.removesuffix("csv") + extension)
