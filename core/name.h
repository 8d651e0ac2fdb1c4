#ifndef SPOREPORT_CORE_NAME_H_
#define SPOREPORT_CORE_NAME_H_

#include <cstdint>
#include <string_view>
#include <utility>

namespace sporeport {

// An interned string that lives as long as the process. Safe to use from any thread. Ids depend on
// thread timing, so names have no order: sort by `text()`.
class Name {
 public:
  // The empty string.
  constexpr Name() = default;
  explicit Name(std::string_view text);

  static constexpr Name FromId(uint32_t id) {
    Name name;
    name.id_ = id;
    return name;
  }

  std::string_view text() const;
  uint32_t id() const { return id_; }
  bool empty() const { return id_ == 0; }

  friend bool operator==(Name a, Name b) = default;
  friend bool operator==(Name a, std::string_view b) { return a.text() == b; }

  template <typename H>
  friend H AbslHashValue(H state, Name name) {
    return H::combine(std::move(state), name.id_);
  }
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Name name) {
    sink.Append(name.text());
  }

 private:
  uint32_t id_ = 0;
};

}  // namespace sporeport

#endif  // SPOREPORT_CORE_NAME_H_
