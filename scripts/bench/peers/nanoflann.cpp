// nanoflann over unit vectors, driven by PeerProcess. `points` and `queries` hold all latitudes, then all longitudes.
//   build     indexes `points` at each leaf size
//   tune K    loads `queries`, and picks the leaf size that is fastest on them
//   search    sorts the queries and answers each, degrees in and metres out, and prints the milliseconds
//   answers   writes `indices` and `distances`
#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <map>
#include <memory>
#include <nanoflann.hpp>
#include <vector>

#include "peer.hpp"

struct Cloud {
  std::vector<double> xyz;
  size_t kdtree_get_point_count() const { return xyz.size() / 3; }
  double kdtree_get_pt(size_t row, size_t axis) const { return xyz[3 * row + axis]; }
  template <class Box> bool kdtree_get_bbox(Box&) const { return false; }
};

using Tree = nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 3, uint32_t>;

void toUnitVector(const std::vector<double>& columns, size_t row, double* xyz) {
  const double lat = columns[row] * RADIANS, lon = columns[columns.size() / 2 + row] * RADIANS;
  xyz[0] = std::cos(lat) * std::cos(lon);
  xyz[1] = std::cos(lat) * std::sin(lon);
  xyz[2] = std::sin(lat);
}

int main() {
  Cloud cloud;
  std::map<size_t, std::unique_ptr<Tree>> trees;
  size_t leafSize = 0, k = 0;
  std::vector<double> queries, distances;
  std::vector<uint32_t> indices;
  std::vector<Query> order, spare;

  const auto search = [&](const Tree& tree) {
    const auto start = std::chrono::steady_clock::now();
    sortQueries(queries, order, spare);
    for (const Query& next : order) {
      const size_t query = next.number;
      double xyz[3], *found = &distances[query * k];
      toUnitVector(queries, query, xyz);
      tree.knnSearch(xyz, k, &indices[query * k], found);
      for (size_t i = 0; i < k; i++) found[i] = 2 * EARTH_RADIUS * std::asin(std::min(1.0, std::sqrt(found[i]) / 2));
    }
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  };

  return serve(indices, distances, [&](const std::string& command) -> std::optional<double> {
    double reply = 0;
    if (command == "build") {
      const auto points = load("points");
      cloud.xyz.resize(points.size() / 2 * 3);
      for (size_t row = 0; row < points.size() / 2; row++) toUnitVector(points, row, &cloud.xyz[3 * row]);
      for (size_t size : {10, 20, 40}) {
        trees[size] = std::make_unique<Tree>(3, cloud, nanoflann::KDTreeSingleIndexAdaptorParams(size));
      }
    } else if (command == "tune") {
      std::cin >> k;
      queries = load("queries");
      indices.assign(queries.size() / 2 * k, 0);
      distances.assign(indices.size(), 0);
      order.resize(queries.size() / 2);
      spare.resize(order.size());
      double best = INFINITY;
      for (int round = 0; round < 2; round++) {
        for (const auto& [size, tree] : trees) {
          const double time = search(*tree);
          if (time < best) best = time, leafSize = size;
        }
      }
      reply = leafSize;
    } else if (command == "search") {
      reply = search(*trees[leafSize]);
    } else {
      return std::nullopt;
    }
    return reply;
  });
}
