// A MindIR file, through the reader and the evaluator.

#include <sys/mman.h>

#include <string>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "analysis/evaluate/check_file.h"
#include "core/files.h"
#include "fuzz/fuzzer.h"

namespace sporeport {

void Fuzz(std::string_view input) {
  const Descriptor file(memfd_create("model", 0));
  const std::string path = absl::StrCat("/proc/self/fd/", file.get());
  ABSL_CHECK_OK(WriteAll(file, input, path));
  // A file may hold an endless loop, which would spend the default budget on every run.
  analysis::CheckMindIr(path, /*key=*/"", /*inputs=*/"", {.max_steps = 20'000}).IgnoreError();
}

}  // namespace sporeport
