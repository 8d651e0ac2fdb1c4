// A Python file, through the parser, the scopes, flow, the rewriter and the graph-mode checks.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frontend/python/project.h"
#include "frontend/rewrite/rewrite.h"
#include "fuzz/fuzzer.h"

namespace sporeport {

void Fuzz(std::string_view input) {
  absl::StatusOr<std::unique_ptr<python::File>> file =
      python::File::Parse(Source("a.py", std::string(input)));
  if (!file.ok()) return;
  std::vector<std::unique_ptr<python::File>> files;
  files.push_back(*std::move(file));
  // A result that does not parse is an error too, but a clean one that costs the user nothing.
  rewrite::ConvertProject(
      "root", std::move(files), {.finds_obstacles = true},
      [](python::FileId, const Source&, const absl::StatusOr<rewrite::Conversion>&) {});
}

}  // namespace sporeport
