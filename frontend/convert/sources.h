#ifndef SPOREPORT_FRONTEND_CONVERT_SOURCES_H_
#define SPOREPORT_FRONTEND_CONVERT_SOURCES_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/convert/input_tree.h"
#include "frontend/convert/notebook.h"
#include "frontend/convert/progress.h"
#include "frontend/convert/result.h"
#include "frontend/python/project.h"
#include "frontend/rewrite/rewrite.h"

namespace sporeport::convert {

// A larger notebook is copied and reported.
inline constexpr size_t kMaxNotebookBytes = size_t{256} << 20;

// The files of a tree that may need a change, on their way into `result.files`.
class Sources {
 public:
  Sources(const InputTree& input, rewrite::Options options, Progress& progress, Result& result)
      : input_(input), options_(options), progress_(progress), result_(result) {}

  // Call each once, in this order.
  void Load();
  void Convert();

  // The paths of those that may be run from their own folder.
  std::vector<std::string_view> Runnable() const;

 private:
  struct Script {
    FileResult* result = nullptr;
    std::string encoding = "UTF-8";
    bool may_be_run = false;
    std::unique_ptr<Notebook> notebook;
    std::unique_ptr<python::File> parsed;
  };

  absl::Status Load(Script& script) const;
  static absl::Status Store(absl::StatusOr<rewrite::Conversion> conversion, Script& script);

  const InputTree& input_;
  const rewrite::Options options_;
  Progress& progress_;
  Result& result_;
  std::vector<Script> scripts_;
};

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_SOURCES_H_
