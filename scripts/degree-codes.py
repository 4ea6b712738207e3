"""Writes src/io/crs/degree-codes.ts from the EPSG database in PROJ. Needs pyproj: python scripts/degree-codes.py"""
import textwrap
from pathlib import Path

from pyproj import CRS, Geod, Transformer
from pyproj.database import get_database_metadata, query_crs_info

MAX_SHIFT_METRES = 5


def is_near_wgs84(info):
    crs = CRS.from_epsg(info.code)
    if not crs.is_geographic or crs.prime_meridian.longitude != 0 or crs.axis_info[0].unit_name != "degree":
        return False
    # PROJ reports no shift where it knows none, which is believable only on the ellipsoids of the satellite age.
    if crs.ellipsoid.semi_major_metre != 6378137:
        return False
    west, south, east, north = info.area_of_use.bounds
    point = (west + (east - west) % 360 / 2 + 180) % 360 - 180, (south + north) / 2
    moved = Transformer.from_crs(crs.to_2d(), 4326, always_xy=True).transform(*point)
    return Geod(ellps="WGS84").inv(*point, *moved)[2] <= MAX_SHIFT_METRES


systems = query_crs_info("EPSG", ["GEOGRAPHIC_2D_CRS", "GEOGRAPHIC_3D_CRS", "COMPOUND_CRS"])
codes = sorted({int(info.code) for info in systems if is_near_wgs84(info)})
lines = textwrap.fill(" ".join(map(str, codes)), 120)
Path(__file__).parent.parent.joinpath("src/io/crs/degree-codes.ts").write_text(
    f"// Written by scripts/degree-codes.py from EPSG {get_database_metadata('EPSG.VERSION')}.\n\n"
    f"/** The EPSG codes of degrees from Greenwich, on WGS 84 or on a datum within {MAX_SHIFT_METRES} m of it. */\n"
    f"export const DEGREE_CODES = new Set(\n  `{lines}`.split(/\\s/),\n);\n"
)
