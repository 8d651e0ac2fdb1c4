// Reads and writes MindIR, the file format of MindSpore's exported models.
//
// What a program that was read looks like, whichever version of MindSpore wrote the file:
//
// Settings. Each operator has one form, the one that MindSpore 2.10 exports. Where 2.10 passes
// settings as trailing arguments, as in `MatMul(a, b, transpose_a, transpose_b)`, the reader moves
// the attributes of an older file there, and it gives renamed operators their present names. So
// read a setting from the place where 2.10 has it, an argument or `Primitive::Find`, and never look
// at `is_function`. codes.h decodes dtypes and padding modes.
//
// Names. A parameter has its Python name and a weight its key ("conv1.weight"). The path
// "Default/a-Linear/Dense-op0" of a call is its scope and its name, which is not unique: see
// scope_path.h. Weights belong to the entry graph.
//
// Types are literals:
//   a tensor           a tensor without bytes; -1 is an unknown dimension, {-2} an unknown rank
//   a scalar           its dtype
//   a tuple or a list  one of types
//   None, a state      itself
//   anything else      kAbsent; so is a sequence of unknown length
// A parameter's `Node::literal` is its declared type. The writer needs it for the entry's inputs.
//
// Weights and large constants are views of the mapped file, which the program keeps alive.

#ifndef SPOREPORT_CORE_MINDIR_MINDIR_H_
#define SPOREPORT_CORE_MINDIR_MINDIR_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/graph.h"
#include "core/mindir/cipher.h"

namespace sporeport::mindir {

struct Model {
  ir::Program program;
  // By node: the type that MindSpore inferred for each call and parameter. Nodes that are added
  // later have no entry.
  std::vector<ir::LiteralId> stored_types;
  // What the file was encrypted with.
  Cipher cipher = Cipher::kNone;
};

// Split weights are read from the model's folder, and from nowhere else. `LoadKey` gives a key.
absl::StatusOr<Model> Read(const std::string& path, std::string_view key = {});

struct WriteOptions {
  // By node: the types to store for calls, such as `Model::stored_types` if nothing has changed. A
  // call that has none is written without one, and MindSpore infers it.
  std::span<const ir::LiteralId> types;
  // Encrypts a model that was read encrypted, with the same cipher. It has no effect on others.
  std::string_view key;
  // The user has asked for a decrypted model to be written in the clear. Overrides `key`.
  bool allow_plaintext = false;
  // With more bytes of weights than this, they go to STEM_variables/data_0 beside STEM.mindir.
  uint64_t split_above = uint64_t{1} << 30;
};

// Writes the entry graph and the graphs that it can reach, in the dialect of MindSpore 2.10. After
// a failure, the files that were there are unchanged.
absl::Status Write(const Model& model, const std::string& path, const WriteOptions& options = {});

// Call this before writing anything that reveals the model in a format without encryption.
absl::Status CheckPlaintextAllowed(const Model& model, bool allow_plaintext);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_MINDIR_H_
