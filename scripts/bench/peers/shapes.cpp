// S2 and GEOS over polygons, driven by PeerProcess. `queries` holds all latitudes, then all longitudes. A file of polygons
// has, for each, its row and its count of rings, and for each ring its count of positions and those.
//   build     indexes `spherical` in S2, and prints the milliseconds
//   bytes     prints the size of that index, without the vertices
//   plane     indexes `planar` in GEOS
//   load      reads `queries`
//   s2, geos  find a polygon that holds each query, and print the milliseconds
//   nearest   finds the nearest polygon to each in S2
//   answers   writes `indices` and `distances`
// Each search runs with its queries as they come and again sorted, and the shorter time counts.
#include <geos_c.h>
#include <s2/mutable_s2shape_index.h>
#include <s2/s2closest_edge_query.h>
#include <s2/s2contains_point_query.h>
#include <s2/s2latlng.h>
#include <s2/s2lax_polygon_shape.h>
#include <s2/s2loop_measures.h>
#include <s2/s2shapeutil_contains_brute_force.h>

#include <algorithm>
#include <memory>

#include "peer.hpp"

template <class Visit> void forEachRing(const std::vector<double>& data, Visit visit) {
  for (size_t at = 0; at < data.size();) {
    const int row = data[at++], rings = data[at++];
    for (int ring = 0; ring < rings; ring++) {
      const size_t count = data[at++];
      visit(row, ring, ring == rings - 1, &data[at], count);
      at += 2 * count;
    }
  }
}

using Loops = std::vector<S2LaxPolygonShape::Loop>;

// S2 wants the inside on the left, so each ring is turned by its own curvature.
std::vector<Loops> loopsOf(const std::vector<double>& data) {
  std::vector<Loops> rows;
  forEachRing(data, [&](int row, int ring, bool, const double* xy, size_t count) {
    S2LaxPolygonShape::Loop loop;
    for (size_t i = 0; i + 1 < count; i++) loop.push_back(S2LatLng::FromDegrees(xy[2 * i + 1], xy[2 * i]).ToPoint());
    loop.erase(std::unique(loop.begin(), loop.end()), loop.end());
    rows.resize(row + 1);
    const double area = S2::GetSignedArea(loop);
    if (std::abs(area) < 1e-15) return;
    if ((area > 0) != (ring == 0)) std::reverse(loop.begin(), loop.end());
    rows[row].push_back(std::move(loop));
  });
  return rows;
}

// S2 tells the inside from a shape's first vertex. Where a ring crosses itself there, it takes the rest of the globe.
void startAtSoundVertex(Loops& loops) {
  while (!loops.empty() && s2shapeutil::ContainsBruteForce(S2LaxPolygonShape(loops), S2Point(0, 0, 1))) {
    std::rotate(loops[0].begin(), loops[0].begin() + 1, loops[0].end());
  }
}

struct Prepared {
  const GEOSPreparedGeometry* polygon;
  int row;
};

// An STRtree of prepared polygons, one for each part.
GEOSSTRtree* buildGeos(const std::vector<double>& data) {
  GEOSSTRtree* tree = GEOSSTRtree_create(10);
  std::vector<GEOSGeometry*> rings;
  forEachRing(data, [&](int row, int, bool isLast, const double* xy, size_t count) {
    rings.push_back(GEOSGeom_createLinearRing(GEOSCoordSeq_copyFromBuffer(xy, count, 0, 0)));
    if (!isLast) return;
    GEOSGeometry* polygon = GEOSGeom_createPolygon(rings[0], rings.data() + 1, rings.size() - 1);
    GEOSSTRtree_insert(tree, polygon, new Prepared{GEOSPrepare(polygon), row});
    rings.clear();
  });
  return tree;
}

struct Probe {
  double lon, lat;
  int row;
};

int main() {
  initGEOS(nullptr, nullptr);
  MutableS2ShapeIndex index;
  GEOSSTRtree* tree = nullptr;
  std::vector<double> queries, distances;
  std::vector<int32_t> indices;
  std::vector<Query> order, spare;

  const auto search = [&](auto answer) {
    const size_t count = order.size();
    const double plain = milliseconds([&] {
      for (size_t i = 0; i < count; i++) answer(i, queries[i], queries[count + i]);
    });
    return std::min(plain, milliseconds([&] {
                      sortQueries(queries, order, spare);
                      for (const auto [_, i] : order) answer(i, queries[i], queries[count + i]);
                    }));
  };

  return serve(indices, distances, [&](const std::string& command) -> std::optional<double> {
    double reply = 0;
    if (command == "build") {
      const auto data = load("spherical");
      index.Clear();
      std::vector<Loops> rows;
      reply = milliseconds([&] { rows = loopsOf(data); });
      for (Loops& loops : rows) startAtSoundVertex(loops);
      reply += milliseconds([&] {
        for (const Loops& loops : rows) index.Add(std::make_unique<S2LaxPolygonShape>(loops));
        index.ForceBuild();
      });
    } else if (command == "bytes") {
      reply = index.SpaceUsed();
    } else if (command == "plane") {
      tree = buildGeos(load("planar"));
    } else if (command == "load") {
      queries = load("queries");
      order.resize(queries.size() / 2);
      spare.resize(order.size());
      indices.assign(order.size(), -1);
      distances.assign(order.size(), 0);
    } else if (command == "s2") {
      auto query = MakeS2ContainsPointQuery(&index, S2ContainsPointQueryOptions(S2VertexModel::CLOSED));
      reply = search([&](size_t i, double lat, double lon) {
        indices[i] = -1;
        query.VisitContainingShapes(S2LatLng::FromDegrees(lat, lon).ToPoint(), [&](S2Shape* shape) {
          indices[i] = shape->id();
          return false;
        });
      });
    } else if (command == "geos") {
      reply = search([&](size_t i, double lat, double lon) {
        Probe probe{lon, lat, -1};
        GEOSGeometry* point = GEOSGeom_createPointFromXY(lon, lat);
        GEOSSTRtree_query(tree, point, [](void* item, void* context) {
          const auto& part = *static_cast<Prepared*>(item);
          auto& probe = *static_cast<Probe*>(context);
          if (probe.row < 0 && GEOSPreparedIntersectsXY(part.polygon, probe.lon, probe.lat)) probe.row = part.row;
        }, &probe);
        GEOSGeom_destroy(point);
        indices[i] = probe.row;
      });
    } else if (command == "nearest") {
      S2ClosestEdgeQuery query(&index);
      reply = search([&](size_t i, double lat, double lon) {
        S2ClosestEdgeQuery::PointTarget target(S2LatLng::FromDegrees(lat, lon).ToPoint());
        const auto found = query.FindClosestEdge(&target);
        indices[i] = found.shape_id();
        distances[i] = EARTH_RADIUS * found.distance().ToAngle().radians();
      });
    } else {
      return std::nullopt;
    }
    return reply;
  });
}
