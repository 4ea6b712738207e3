"""Saves a CSV file again as xlsx and Parquet: write_formats.py STEM"""
import sys

import pandas

stem = sys.argv[1]
frame = pandas.read_csv(f"{stem}.csv")
frame.to_parquet(f"{stem}.parquet")
frame.to_excel(f"{stem}.xlsx", index=False)
