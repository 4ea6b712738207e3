"""Saves a CSV file in the other formats, beside it. A workbook gets only the first rows: FILE WORKBOOK_ROWS."""
import sys

import pandas as pd

stem = sys.argv[1].removesuffix(".csv")
frame = pd.read_csv(sys.argv[1])
frame.to_csv(f"{stem}.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})
frame.to_json(f"{stem}.json", orient="records")
frame.to_json(f"{stem}.ndjson", orient="records", lines=True)
frame.to_parquet(f"{stem}.parquet")
frame.head(int(sys.argv[2])).to_excel(f"{stem}.xlsx", index=False)
