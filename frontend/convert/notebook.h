#ifndef SPOREPORT_FRONTEND_CONVERT_NOTEBOOK_H_
#define SPOREPORT_FRONTEND_CONVERT_NOTEBOOK_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frontend/convert/json_spans.h"
#include "frontend/convert/magics.h"
#include "frontend/convert/result.h"

namespace sporeport::convert {

// A Jupyter notebook, whose code cells are converted as one module.
class Notebook {
 public:
  static absl::StatusOr<std::unique_ptr<Notebook>> Read(std::string bytes);

  const std::string& module() const { return module_; }

  // Turns the result for `module()` into that for the notebook.
  absl::Status Restore(FileResult& file) const;

 private:
  struct Cell {
    uint32_t number;      // From 1, among cells of all types.
    uint32_t first_line;  // In the module.
    const JsonSpan* source;
    MaskedCell masked;
  };
  // Code that is not in the module.
  struct Skipped {
    uint32_t number;
    std::string cause;
    bool names_torch;
  };

  absl::Status AddCell(uint32_t number, const JsonSpan& source);
  absl::StatusOr<std::string> WithModule(std::string_view module) const;
  void PlaceFindings(FileResult& file) const;

  std::string bytes_;
  JsonSpan root_;
  std::string module_;
  uint32_t lines_ = 0;
  std::vector<Cell> cells_;
  std::vector<Skipped> skipped_;
};

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_NOTEBOOK_H_
