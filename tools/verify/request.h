// What the two commands that run a model are told about it.

#ifndef SPOREPORT_TOOLS_VERIFY_REQUEST_H_
#define SPOREPORT_TOOLS_VERIFY_REQUEST_H_

#include <string>
#include <vector>

namespace sporeport::verify {

struct ModelSource {
  std::string python;  // The interpreter: a path, or a name to seek on $PATH.
  std::string file;
  std::string model;  // An expression in the file's scope.
  std::vector<std::string> roots;
};

struct WeightsFile {
  std::string path;
  std::string key;     // Leads to the weights in a nested checkpoint: "a/b".
  std::string prefix;  // Only keys that start with it are taken, without it.
};

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_REQUEST_H_
