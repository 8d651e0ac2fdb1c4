#include "core/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <system_error>
#include <vector>

#include "absl/functional/function_ref.h"

namespace sporeport {
namespace {

// Address space only: pages are committed as the stack grows.
constexpr size_t kStackBytes = size_t{256} << 20;

struct Work {
  size_t count;
  absl::FunctionRef<void(size_t)> body;
  std::atomic<size_t> next = 0;
};

void* Drain(void* argument) {
  Work& work = *static_cast<Work*>(argument);
  for (size_t index = work.next++; index < work.count; index = work.next++) work.body(index);
  return nullptr;
}

}  // namespace

void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t)> body) {
  Work work{count, body};
  // std::thread cannot set a stack size.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  const size_t wanted = std::min<size_t>(count, std::max(threads, 1));
  std::vector<pthread_t> started;
  int error = 0;
  while (error == 0 && started.size() < wanted) {
    pthread_t thread;
    error = pthread_create(&thread, &attributes, Drain, &work);
    if (error == 0) started.push_back(thread);
  }
  pthread_attr_destroy(&attributes);
  // Under a limit on threads or address space, those that did start do all the work.
  if (error != 0 && started.empty()) {
    throw std::system_error(error, std::generic_category(), "cannot start a thread");
  }
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
}

}  // namespace sporeport
