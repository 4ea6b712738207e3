"""Writes data/crs.json.gz from PROJ's database. Needs pyproj and node: python scripts/crs-table.py

The lists on npm leave out many datum shifts and give no accuracy for the rest. This one holds the shifts that are good
to a few metres, each with its area, and only the definitions on which proj4 agrees with PROJ.
"""
import gzip
import json
import math
import re
import sqlite3
import subprocess
import warnings
from pathlib import Path

import numpy as np
from pyproj import CRS, Geod, Transformer, datadir, network
from pyproj.database import get_database_metadata, query_crs_info
from pyproj.exceptions import ProjError
from pyproj.transformer import TransformerGroup

ROOT = Path(__file__).parent.parent
MAX_ERROR_METRES = 5
WORLD = [-180, -90, 180, 90]
KINDS = ["GEOGRAPHIC_2D_CRS", "GEOGRAPHIC_3D_CRS", "PROJECTED_CRS", "COMPOUND_CRS"]
# Reads [definition, [[x, y, lon, lat], ...]] and says of each whether proj4 comes within about a metre.
CHECK = """
const proj4 = require('proj4');
const agrees = ([definition, points]) => {
  try {
    const { forward } = proj4(definition, 'WGS84');
    return points.every(([x, y, lon, lat]) => {
      const [east, north] = forward([x, y], true);
      return Math.hypot((((east - lon + 540) % 360) - 180) * Math.cos((lat * Math.PI) / 180), north - lat) < 1e-5;
    });
  } catch {
    return false;
  }
};
console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8')).map(agrees)));
"""

warnings.simplefilter("ignore")
# With the network, PROJ would choose grids, which this table has no room for.
network.set_network_enabled(False)
database = sqlite3.connect(Path(datadir.get_data_dir()) / "proj.db")


def key_of(name):
    """As datumKey in src/io/crs/registry.ts."""
    return re.sub(r"^d_|ensemble$|[^a-z0-9]", "", name.lower())


def point_in(bounds, share):
    west, south, east, north = bounds
    return (west + ((east - west) % 360 or 360) * share + 180) % 360 - 180, south + (north - south) * share


def helmert_of(pipeline):
    """A pipeline's shifts as one +towgs84, or None. They are small enough to add up."""
    total = np.zeros(7)
    for step in pipeline.split("step"):
        words = dict(word.partition("=")[::2] for word in step.split())
        if words.get("proj") in (None, "pipeline", "noop", "axisswap", "unitconvert", "push", "pop", "cart", "longlat", "set"):
            continue
        if words["proj"] not in ("helmert", "molobadekas"):
            return None
        move, turn, pivot = (np.array([float(words.get(kind + axis, 0)) for axis in "xyz"]) for kind in ("", "r", "p"))
        scale = float(words.get("s", 0))
        if words.get("convention") == "coordinate_frame":
            turn = -turn
        move -= scale / 1e6 * pivot + np.cross(np.radians(turn / 3600), pivot)
        total += np.array([*move, *turn, scale]) * (-1 if "inv" in words else 1)
    return ",".join(f"{value + 0:.10g}" for value in total.round(6))


def shifts_of(base, bounds):
    """The shifts to WGS 84, best first, or None if the datum needs none."""
    try:
        operations = TransformerGroup(base, 4326, always_xy=True, allow_ballpark=False).transformers
    except (IndexError, ProjError):  # pyproj fails on a shift that PROJ can't run.
        operations = []
    if base.ellipsoid.semi_major_metre == base.ellipsoid.semi_minor_metre and not operations:
        return None
    # Esri's county systems swell the ellipsoid to the height of the ground, and keep the degrees of NAD83.
    if key_of(base.datum.name).startswith("nad1983harnadj"):
        return None
    # PROJ reports no shift where it knows none, which is believable only on the ellipsoids of the satellite age.
    if base.ellipsoid.semi_major_metre == 6378137:
        point = point_in(bounds, 0.5)
        moved = Transformer.from_crs(base, 4326, always_xy=True).transform(*point)
        if Geod(ellps="WGS84").inv(*point, *moved)[2] <= MAX_ERROR_METRES:
            return None
    accurate = sorted((it for it in operations if 0 <= it.accuracy <= MAX_ERROR_METRES), key=lambda it: it.accuracy)
    shifts = {}
    for it in accurate:
        if helmert := helmert_of(it.definition):
            shifts.setdefault(it.area_of_use.bounds, helmert)
    return [[helmert, bounds] for bounds, helmert in shifts.items()]


def names_of(datum):
    found = database.execute(
        """SELECT alt_name FROM geodetic_datum d JOIN alias_name a USING (auth_name, code)
           WHERE table_name = 'geodetic_datum' AND d.name = ?""",
        [datum.name],
    )
    return [name for (name,) in found]


def definition_of(crs):
    """The projection and the ellipsoid, with no shift."""
    words = [word for word in crs.to_proj4().split() if not re.match(r"\+(datum|ellps|towgs84|nadgrids|no_defs|type|wktext|pm)", word)]
    if not any(re.match(r"\+(a|R)=", word) for word in words):
        radius, flattening = crs.ellipsoid.semi_major_metre, crs.ellipsoid.inverse_flattening
        words += [f"+a={radius:.12g}", f"+rf={flattening:.12g}" if flattening else f"+b={radius:.12g}"]
    if meridian := math.degrees(crs.prime_meridian.longitude * crs.prime_meridian.unit_conversion_factor):
        words.append(f"+pm={meridian:.12g}")
    return " ".join(words)


def samples_of(crs, bounds):
    """Positions in the system, each with its degrees from Greenwich on the system's own datum."""
    base = crs.geodetic_crs
    meridian = math.degrees(crs.prime_meridian.longitude * crs.prime_meridian.unit_conversion_factor)
    unit = math.degrees(base.axis_info[0].unit_conversion_factor)
    project = Transformer.from_crs(base, crs, always_xy=True).transform
    points = [point_in(bounds, share) for share in (0.1, 0.45, 0.9)]
    samples = [[*project((lon - meridian) / unit, lat / unit), lon, lat] for lon, lat in points]
    return [sample for sample in samples if all(map(math.isfinite, sample))]


systems, datums, aliases, checks = {}, {}, {}, {}
for authority in ("EPSG", "ESRI"):
    for info in sorted(query_crs_info(authority, KINDS, allow_deprecated=True), key=lambda it: (it.deprecated, int(it.code))):
        crs = CRS.from_authority(authority, info.code)
        crs = (crs.sub_crs_list[0] if crs.is_compound else crs).to_2d()
        if info.code in systems or not crs.ellipsoid or abs(crs.ellipsoid.semi_major_metre - 6378137) > 30_000:
            continue
        bounds = list(info.area_of_use.bounds) if info.area_of_use else WORLD
        datum = crs.geodetic_crs.datum
        key = key_of(datum.name)
        if key not in datums:
            datums[key] = {"name": datum.name, "radius": crs.ellipsoid.semi_major_metre, "shifts": shifts_of(crs.geodetic_crs, bounds)}
            for name in names_of(datum):
                aliases.setdefault(key_of(name), set()).add(key)
        try:
            definition = definition_of(crs)
            if samples := samples_of(crs, bounds):
                checks[info.code] = [definition, samples]
        except ProjError:
            pass
        systems[info.code] = [info.name, key, bounds]

verdicts = subprocess.run(["node", "-e", CHECK], input=json.dumps(list(checks.values())), cwd=ROOT, text=True, stdout=subprocess.PIPE, check=True)
for (code, (definition, _)), agrees in zip(checks.items(), json.loads(verdicts.stdout.splitlines()[-1])):
    if agrees:
        systems[code].append(definition)

table = {
    "source": f"EPSG {get_database_metadata('EPSG.VERSION')}, {get_database_metadata('ESRI.VERSION')}",
    "systems": systems,
    "datums": datums,
    "aliases": {alias: min(keys) for alias, keys in aliases.items() if len(keys) == 1 and alias not in datums},
}
(ROOT / "data/crs.json.gz").write_bytes(gzip.compress(json.dumps(table, separators=(",", ":")).encode(), mtime=0))
print(f"{sum(len(system) == 4 for system in systems.values())} of {len(systems)} systems have a definition.")
