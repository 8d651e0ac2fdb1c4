// A Python file, through the parser and the scopes alone, which is many times faster than `python`.

#include <string>

#include "frontend/python/parser.h"
#include "frontend/python/scopes.h"
#include "fuzz/fuzzer.h"

namespace sporeport {

void Fuzz(std::string_view input) {
  const Source source("a.py", std::string(input));
  const absl::StatusOr<python::Tree> tree = python::Parse(source);
  if (tree.ok()) const python::Scopes scopes(*tree);
}

}  // namespace sporeport
