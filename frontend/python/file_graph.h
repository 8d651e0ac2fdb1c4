#ifndef SPOREPORT_FRONTEND_PYTHON_FILE_GRAPH_H_
#define SPOREPORT_FRONTEND_PYTHON_FILE_GRAPH_H_

#include <cstdint>
#include <vector>

#include "frontend/python/project.h"

namespace sporeport::python {

// Which files belong together, and which must come first. Results depend only on the order of the
// ids and of the calls.
class FileGraph {
 public:
  explicit FileGraph(uint32_t size) : needs_(size), neighbors_(size) {}

  void Connect(FileId a, FileId b);
  // Connects the two, and asks for `needed` to come before `file`.
  void AddNeed(FileId file, FileId needed);

  // Each file comes after those that it needs, as far as cycles allow.
  std::vector<FileId> Order() const;
  // The connected groups, each in that order.
  std::vector<std::vector<FileId>> Components() const;

 private:
  std::vector<std::vector<FileId>> needs_;
  std::vector<std::vector<FileId>> neighbors_;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_FILE_GRAPH_H_
