// What the peers in C++ share: arrays as files, the loop over commands, a timer, and the sort that a careful user gives
// a batch of queries.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

constexpr double EARTH_RADIUS = 6371008.8;
constexpr double RADIANS = M_PI / 180;

std::vector<double> load(const char* name) {
  std::vector<double> values(std::filesystem::file_size(name) / sizeof(double));
  std::ifstream(name, std::ios::binary).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(double));
  return values;
}

template <class T> void store(const char* name, const std::vector<T>& values) {
  std::ofstream(name, std::ios::binary).write(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

template <class Work> double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// Answers each command on standard input with the number that `run` gives. It gives none for a command that it lacks.
template <class Index, class Run>
int serve(const std::vector<Index>& indices, const std::vector<double>& distances, Run run) {
  for (std::string command; std::cin >> command;) {
    std::optional<double> reply = 0;
    if (command == "answers") {
      store("indices", indices);
      store("distances", distances);
    } else {
      reply = run(command);
    }
    if (!reply) return 1;
    std::cout << *reply << std::endl;
  }
  return 0;
}

uint32_t spread(uint32_t bits) {
  bits = (bits | bits << 8) & 0x00ff00ff;
  bits = (bits | bits << 4) & 0x0f0f0f0f;
  bits = (bits | bits << 2) & 0x33333333;
  return (bits | bits << 1) & 0x55555555;
}

struct Query {
  uint32_t key, number;
};

// Orders the queries by a 22-bit Morton key, in two passes of a radix sort. `spare` is as long as `order`.
void sortQueries(const std::vector<double>& queries, std::vector<Query>& order, std::vector<Query>& spare) {
  const size_t count = order.size();
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t y = (queries[i] + 90) * (2047 / 180.0), x = (queries[count + i] + 180) * (2047 / 360.0);
    order[i] = {spread(x) << 1 | spread(y), i};
  }
  for (int shift : {0, 11}) {
    uint32_t starts[2049] = {};
    for (const Query& query : order) starts[(query.key >> shift & 2047) + 1]++;
    for (int digit = 1; digit < 2048; digit++) starts[digit] += starts[digit - 1];
    for (const Query& query : order) spare[starts[query.key >> shift & 2047]++] = query;
    order.swap(spare);
  }
}
