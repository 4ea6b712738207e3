"""Counts the places within a radius of each row of a CSV file: PLACES QUERIES METRES OUTPUT."""
import sys

import numpy as np
import polars as pl
from scipy.spatial import cKDTree

RADIUS = 6371008.8


def unit_vectors(lat, lon):
    lat, lon = np.radians(lat), np.radians(lon)
    across = np.cos(lat)
    return np.column_stack([across * np.cos(lon), across * np.sin(lon), np.sin(lat)])


places = pl.read_csv(sys.argv[1], columns=["lat", "lon"])
queries = pl.read_csv(sys.argv[2])
tree = cKDTree(unit_vectors(places["lat"].to_numpy(), places["lon"].to_numpy()), balanced_tree=False)

# Queries are searched cell by cell of a grid. NumPy sorts 16-bit keys by radix.
lat, lon = queries["lat"].to_numpy(), queries["lon"].to_numpy()
cells = ((lat + 90) * (255 / 180)).astype(np.uint16) << 8 | ((lon + 180) * (255 / 360)).astype(np.uint16)
order = np.argsort(cells, kind="stable")
chord = 2 * np.sin(float(sys.argv[3]) / RADIUS / 2)
counts = np.empty(len(order), np.int64)
counts[order] = tree.query_ball_point(unit_vectors(lat[order], lon[order]), chord, return_length=True, workers=-1)
queries.with_columns(knn_count=counts).write_csv(sys.argv[4])
