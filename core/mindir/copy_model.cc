// For tests: reads a model and writes it again. Prints the calls of the entry graph.
// Usage: copy_model IN OUT [erase] [split] [plaintext] [keyless]; a key comes from $MODEL_KEY.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "core/mindir/mindir.h"
#include "core/mindir/scope_path.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

void PrintCalls(const Model& model) {
  const ir::Program& program = model.program;
  for (const ir::NodeId call : program.graph(program.entry()).calls) {
    const ir::Primitive* const primitive = program.CalledPrimitive(call);
    std::cout << (primitive != nullptr ? primitive->name.text() : "call");
    for (const ir::NodeId argument : program.arguments(call)) {
      std::cout << ' ' << program.literals().ToString(program.node(argument).literal);
    }
    std::cout << " -> " << program.literals().ToString(model.stored_types[ir::Index(call)])
              << " in " << ScopePathOf(program, program.node(call).origin) << '\n';
  }
}

absl::Status Copy(const std::vector<std::string>& words) {
  if (words.size() < 2) return absl::InvalidArgumentError("give an input and an output");
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  ASSIGN_OR_RETURN(const std::string key,
                   LoadKey("", std::getenv("MODEL_KEY") != nullptr ? "MODEL_KEY" : ""));
  ASSIGN_OR_RETURN(const Model model, Read(words[0], key));
  PrintCalls(model);
  WriteOptions options{.allow_plaintext = has("plaintext")};
  if (!has("erase")) options.types = model.stored_types;
  if (!has("keyless")) options.key = key;
  if (has("split")) options.split_above = 0;
  return Write(model, words[1], options);
}

}  // namespace
}  // namespace sporeport::mindir

int main(int argc, char** argv) {
  const absl::Status status = sporeport::mindir::Copy({argv + 1, argv + argc});
  std::cerr << status.message();
  return status.ok() ? 0 : 2;
}
