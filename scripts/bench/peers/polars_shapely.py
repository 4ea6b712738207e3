"""Labels a CSV file by the polygon that holds each row, as fast as an analyst could: POLYGONS QUERIES OUTPUT."""
import json
import sys

import numpy as np
import polars as pl
import shapely

text = open(sys.argv[1]).read()
names = pl.Series([feature["properties"]["name"] for feature in json.loads(text)["features"]] + [None])
parts, owners = shapely.get_parts(shapely.get_parts(shapely.from_geojson(text)), return_index=True)
queries = pl.read_csv(sys.argv[2])

# A tree of the points lets each polygon be prepared once, which is the faster way round.
tree = shapely.STRtree(shapely.points(queries["lon"].to_numpy(), queries["lat"].to_numpy()))
found, points = tree.query(parts, predicate="intersects")
rows = np.full(len(queries), len(names) - 1)
rows[points[::-1]] = owners[found[::-1]]
queries.with_columns(knn_label=names.gather(rows)).write_csv(sys.argv[3])
