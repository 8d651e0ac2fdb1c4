#include "core/name.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"

namespace sporeport {
namespace {

// The texts by id, in chunks that never move. Reading takes no lock: whoever holds an id got it
// after its entry was written.
constexpr uint32_t kChunkSize = 1 << 14;
constinit std::array<std::atomic<std::string_view*>, (uint64_t{1} << 32) / kChunkSize> chunks{};

class Interner {
 public:
  uint32_t Intern(std::string_view text, size_t hash) {
    Shard& shard = shards_[(hash >> 32) % shards_.size()];
    const std::lock_guard lock(shard.mutex);
    if (const auto found = shard.ids.find(text); found != shard.ids.end()) return found->second;
    const std::string_view stored = shard.texts.emplace_back(text);
    const uint32_t id = next_id_.fetch_add(1, std::memory_order_relaxed);
    Chunk(id / kChunkSize)[id % kChunkSize] = stored;
    shard.ids.emplace(stored, id);
    return id;
  }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_map<std::string_view, uint32_t> ids;
    std::deque<std::string> texts;  // A deque never moves its elements.
  };

  static std::string_view* Chunk(uint32_t index) {
    std::string_view* chunk = chunks[index].load(std::memory_order_acquire);
    if (chunk != nullptr) return chunk;
    auto* fresh = new std::string_view[kChunkSize];
    if (chunks[index].compare_exchange_strong(chunk, fresh)) return fresh;
    delete[] fresh;
    return chunk;
  }

  std::array<Shard, 32> shards_;
  std::atomic<uint32_t> next_id_ = 1;
};

// A thread's recent names, by hash. Code repeats its names, so most look-ups end here, unlocked.
struct Recent {
  const char* data = nullptr;
  uint32_t size = 0;
  uint32_t id = 0;
};
constinit thread_local std::array<Recent, 4096> recent_names{};

}  // namespace

Name::Name(std::string_view text) {
  if (text.empty()) return;
  const size_t hash = absl::HashOf(text);
  Recent& recent = recent_names[hash % recent_names.size()];
  if (std::string_view(recent.data, recent.size) == text) {
    id_ = recent.id;
    return;
  }
  static absl::NoDestructor<Interner> interner;
  id_ = interner->Intern(text, hash);
  recent = {this->text().data(), static_cast<uint32_t>(text.size()), id_};
}

std::string_view Name::text() const {
  if (empty()) return "";
  return chunks[id_ / kChunkSize].load(std::memory_order_acquire)[id_ % kChunkSize];
}

}  // namespace sporeport
