#ifndef SPOREPORT_FRONTEND_CONVERT_DEPENDENCIES_H_
#define SPOREPORT_FRONTEND_CONVERT_DEPENDENCIES_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.h"
#include "frontend/convert/result.h"
#include "frontend/python/project.h"

namespace sporeport::convert {

// An import, from outside the tree, of a library that needs PyTorch.
struct LibraryImport {
  std::string library;
  Position position;
  bool is_optional = false;  // The code goes on without it.
};

// For each file, one import of each such library.
std::vector<std::vector<LibraryImport>> FindLibraryImports(
    std::string_view root_name, std::span<const std::unique_ptr<python::File>> files);

// Adds a finding for each import that is not optional, and a note for each library that is.
void ReportLibraryImports(std::span<const LibraryImport> imports, FileResult& file, Result& result);

// Gathers the findings on libraries into `result.dependencies`, and says once what to do. Those
// on the parts of torchvision and torchaudio that have no rule count too.
void AdviseOnDependencies(Result& result);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_DEPENDENCIES_H_
