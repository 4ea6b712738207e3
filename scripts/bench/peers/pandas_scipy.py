"""Labels a CSV file by a vote of the 5 nearest places, as an analyst would: PLACES QUERIES OUTPUT."""
import sys

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

K = 5
RADIUS = 6371008.8


def unit_vectors(frame):
    lat, lon = np.radians(frame["lat"].to_numpy()), np.radians(frame["lon"].to_numpy())
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


places = pd.read_csv(sys.argv[1], usecols=["lat", "lon", "country"], keep_default_na=False)
queries = pd.read_csv(sys.argv[2])
codes, names = pd.factorize(places["country"])
chords, rows = cKDTree(unit_vectors(places)).query(unit_vectors(queries), k=K, workers=-1)

# argmax takes the first of equal counts, which is the tied label with the nearest member.
votes = codes[rows]
counts = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
queries["knn_label"] = names[votes[np.arange(len(votes)), counts.argmax(axis=1)]]
queries["knn_confidence"] = counts.max(axis=1) / K
queries["knn_distance"] = (2 * RADIUS * np.arcsin(chords[:, 0] / 2)).round(3)
queries.to_csv(sys.argv[3], index=False)
