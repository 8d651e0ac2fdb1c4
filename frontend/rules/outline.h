#ifndef SPOREPORT_FRONTEND_RULES_OUTLINE_H_
#define SPOREPORT_FRONTEND_RULES_OUTLINE_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// What can be known of ms_compat only by reading all of it. make_outline.cc works this out during
// the build, so that a run parses just the files that it uses. The tables hold no pointers, which
// the loader would have to relocate at each start.
namespace sporeport::rules::outline {

struct Text {
  uint32_t offset;
  uint32_t size;

  std::string_view view() const;
};

// A global of ms_compat. Files count from 0, over the Python files of `EmbeddedFiles()`.
struct Place {
  uint32_t file;
  uint32_t symbol;
};
inline constexpr uint32_t kNowhere = UINT32_MAX;  // As a file.

// The fields of a python::Target.
struct Target {
  uint8_t type;
  Place place;
  Text path;
};

struct Symbol {
  Place place;
  Target target;
};

struct Member {
  Text module;
  Text name;
  Target target;
};

enum Mark : uint8_t { kRule, kUpdate, kConstant, kAttribute, kSetter, kMarkCount };

struct Api {
  Text name;
  std::array<Place, kMarkCount> by_mark;
};

struct NativeLayer {
  Place place;
  Text native_class;
};

// The symbols that stand for something other than themselves, sorted by place.
std::span<const Symbol> Symbols();
// The attributes of each module, sorted by module and name.
std::span<const Member> Members();
std::span<const Api> Apis();
// The modules of PyTorch that hold rules.
std::span<const Text> Namespaces();
// The classes with a method marked `native`, sorted by file.
std::span<const NativeLayer> NativeLayers();

}  // namespace sporeport::rules::outline

#endif  // SPOREPORT_FRONTEND_RULES_OUTLINE_H_
