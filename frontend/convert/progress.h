#ifndef SPOREPORT_FRONTEND_CONVERT_PROGRESS_H_
#define SPOREPORT_FRONTEND_CONVERT_PROGRESS_H_

#include <cstddef>
#include <cstdio>
#include <mutex>
#include <string_view>

namespace sporeport::convert {

// A bar on one line of a terminal, which is erased at the end. Threads may share it.
class Progress {
 public:
  // Draws nothing if `terminal` is null.
  explicit Progress(std::FILE* terminal) : terminal_(terminal) {}
  ~Progress();

  // `phase` is a literal.
  void Start(std::string_view phase, size_t steps);
  void Step();

 private:
  void Draw();

  std::FILE* const terminal_;
  std::mutex mutex_;
  std::string_view phase_;
  size_t steps_ = 0;
  size_t done_ = 0;
};

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_PROGRESS_H_
