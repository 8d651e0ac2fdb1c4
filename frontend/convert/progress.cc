#include "frontend/convert/progress.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace sporeport::convert {
namespace {

constexpr size_t kWidth = 20;
constexpr size_t kDrawsPerPhase = 200;
constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

Progress::~Progress() {
  if (terminal_ != nullptr) std::fputs(kEraseLine, terminal_);
}

void Progress::Start(std::string_view phase, size_t steps) {
  if (terminal_ == nullptr || steps == 0) return;
  const std::lock_guard lock(mutex_);
  phase_ = phase;
  steps_ = steps;
  done_ = 0;
  Draw();
}

void Progress::Step() {
  if (terminal_ == nullptr) return;
  const std::lock_guard lock(mutex_);
  if (++done_ == steps_ || done_ % (steps_ / kDrawsPerPhase + 1) == 0) Draw();
}

void Progress::Draw() {
  std::string bar(kWidth * done_ / steps_, '#');
  bar.resize(kWidth, ' ');
  std::fputs(absl::StrCat(kEraseLine, phase_, " [", bar, "] ", done_, "/", steps_).c_str(),
             terminal_);
}

}  // namespace sporeport::convert
