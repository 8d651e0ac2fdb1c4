#include "tools/verify/trace.h"

#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/files.h"
#include "nlohmann/json.hpp"

namespace sporeport::verify {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their argument's namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Leaf, name, dtype, shape, noise, layout, offset, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Call, path, class_name, started, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trace, calls, gradients, buffers, opaque, draws)
// NOLINTEND(misc-use-internal-linkage)

std::string Leaf::Type() const { return absl::StrCat(dtype, "[", absl::StrJoin(shape, ","), "]"); }

template <typename T>
absl::StatusOr<std::vector<T>> Trace::Read(const Leaf& leaf) const {
  std::vector<T> numbers(leaf.count);
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(leaf.offset);
  stream.read(reinterpret_cast<char*>(numbers.data()), leaf.count * std::streamsize{sizeof(T)});
  if (!stream) return FileError("read", file);
  return numbers;
}

template absl::StatusOr<std::vector<float>> Trace::Read(const Leaf&) const;
template absl::StatusOr<std::vector<double>> Trace::Read(const Leaf&) const;
template absl::StatusOr<std::vector<int64_t>> Trace::Read(const Leaf&) const;

absl::StatusOr<Trace> ParseTrace(std::string_view json, std::string file) {
  try {
    Trace trace = nlohmann::json::parse(json).get<Trace>();
    trace.file = std::move(file);
    return trace;
  } catch (const nlohmann::json::exception& error) {
    return absl::DataLossError(absl::StrCat("the record of the run is damaged: ", error.what()));
  }
}

}  // namespace sporeport::verify
