#ifndef SPOREPORT_CORE_ONE_OF_H_
#define SPOREPORT_CORE_ONE_OF_H_

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace sporeport {

inline bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace sporeport

#endif  // SPOREPORT_CORE_ONE_OF_H_
