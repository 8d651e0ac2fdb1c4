#include "frontend/convert/json_spans.h"

#include <algorithm>
#include <cstddef>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "nlohmann/json.hpp"

namespace sporeport::convert {
namespace {

constexpr int kMaxDepth = 1000;

// Each method returns whether it found what it reads.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(absl::StripPrefix(text, "\xEF\xBB\xBF")) {}

  std::string_view rest() const { return rest_; }

  bool Document(JsonSpan& value) {
    if (!Value(value, 0)) return false;
    SkipSpace();
    return rest_.empty();
  }

 private:
  void SkipSpace() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool Take(std::string_view sign) {
    SkipSpace();
    return absl::ConsumePrefix(&rest_, sign);
  }

  bool Value(JsonSpan& value, int depth) {
    SkipSpace();
    const char* begin = rest_.data();
    const bool found = Take("{")    ? Items(value, "}", depth + 1)
                       : Take("[")  ? Items(value, "]", depth + 1)
                       : Take("\"") ? RestOfString()
                                    : Word();
    value.text = {begin, rest_.data()};
    return found;
  }

  bool Items(JsonSpan& value, std::string_view close, int depth) {
    if (depth > kMaxDepth) return false;
    if (Take(close)) return true;
    do {
      JsonSpan& item = value.items.emplace_back();
      if (close == "}") {
        if (!Value(item, depth) || !item.text.starts_with('"') || !Take(":")) return false;
        item.key = item.text;
      }
      if (!Value(item, depth)) return false;
    } while (Take(","));
    return Take(close);
  }

  bool RestOfString() {
    for (size_t i = 0; i < rest_.size() && rest_[i] != '\n'; i += rest_[i] == '\\' ? 2 : 1) {
      if (rest_[i] != '"') continue;
      rest_.remove_prefix(i + 1);
      return true;
    }
    return false;
  }

  bool Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(",]} \t\r\n"));
    double number = 0;
    return (word == "true" || word == "false" || word == "null" ||
            absl::SimpleAtod(word, &number)) &&
           Take(word);
  }

  std::string_view rest_;
};

}  // namespace

const JsonSpan& JsonSpan::operator[](std::string_view name) const {
  static const JsonSpan& absent = *new JsonSpan;
  const std::string quoted = JsonString(name, /*ascii=*/false);
  const auto found = std::find_if(items.rbegin(), items.rend(),
                                  [&](const JsonSpan& item) { return item.key == quoted; });
  return found == items.rend() ? absent : *found;
}

std::optional<std::string> JsonSpan::String() const {
  const auto value = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  return value.is_string() ? std::optional(value.get<std::string>()) : std::nullopt;
}

absl::StatusOr<JsonSpan> ScanJson(std::string_view text) {
  Scanner scanner(text);
  JsonSpan value;
  if (scanner.Document(value)) return value;
  text.remove_suffix(scanner.rest().size());
  return absl::InvalidArgumentError(
      absl::StrCat("line ", std::ranges::count(text, '\n') + 1, ": this is not valid JSON",
                   scanner.rest().empty() ? ", as it ends too soon" : ""));
}

std::string JsonString(std::string_view text, bool ascii) {
  return nlohmann::json(text).dump(-1, ' ', ascii, nlohmann::json::error_handler_t::replace);
}

}  // namespace sporeport::convert
