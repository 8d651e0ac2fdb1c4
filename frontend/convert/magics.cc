#include "frontend/convert/magics.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/source.h"
#include "frontend/python/parser.h"

namespace sporeport::convert {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
// Stands for a line of the header.
constexpr std::string_view kHeaderLine = "# __sporeport_header__\n";

bool Parses(std::string code) { return python::Parse(Source("", std::move(code))).ok(); }

// Takes a word off `text`, with the space after it.
std::string_view TakeWord(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(kSpace));
  text = absl::StripLeadingAsciiWhitespace(text.substr(word.size()));
  return word;
}

bool RunsPython(std::string_view magic) {
  return magic == "time" || magic == "timeit" || magic == "prun" || magic == "capture";
}

// The length of the Python statement that starts `text`, with its line end.
size_t LogicalLineSize(std::string_view text) {
  int depth = 0;
  std::string_view quote;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') {
      i += text.substr(i + 1).starts_with("\r\n") ? 2 : 1;
    } else if (!quote.empty()) {
      if (text.substr(i).starts_with(quote)) i += std::exchange(quote, {}).size() - 1;
    } else if (c == '"' || c == '\'') {
      quote = text.substr(i, text.substr(i, 3) == std::string(3, c) ? 3 : 1);
      i += quote.size() - 1;
    } else if (c == '#') {
      i = std::min(text.find('\n', i), text.size()) - 1;
    } else if (c == '\n' && depth <= 0) {
      return i + 1;
    } else {
      depth += int{absl::StrContains("([{", c)} - int{absl::StrContains(")]}", c)};
    }
  }
  return text.size();
}

// Where IPython's syntax starts in a line: "%magic", "!command", "name?" or "x = !command".
size_t MagicStart(std::string_view line) {
  const size_t first = line.find_first_not_of(kSpace);
  if (first == kNone) return kNone;
  const bool asks_help = line.ends_with('?') && line.find_first_of("#'\"(") == kNone;
  if (asks_help || absl::StrContains("%!?", line[first])) return first;
  const size_t equals = line.find_first_of("=#'\"");
  if (equals == kNone || line[equals] != '=') return kNone;
  const size_t value = line.find_first_not_of(kSpace, equals + 1);
  return value != kNone && absl::StrContains("%!", line[value]) ? value : kNone;
}

// The simple statement at the end of "%timeit -n 5 f(x)", or nothing.
std::string_view TimedStatement(std::string_view magic) {
  if (!absl::ConsumePrefix(&magic, "%") || !RunsPython(TakeWord(magic))) return {};
  while (magic.starts_with('-')) {
    const std::string_view option = TakeWord(magic);
    if (option.size() == 2 && absl::StrContains("nrplsTD", option[1])) TakeWord(magic);
  }
  return Parses(absl::StrCat("pass; ", magic, "\n")) ? magic : std::string_view();
}

}  // namespace

MaskedCell::MaskedCell(std::string_view source) {
  TakeHeader(source);
  while (is_python_ && !source.empty()) {
    if (TakeMagic(source)) continue;
    const size_t size = LogicalLineSize(source);
    code_ += source.substr(0, size);
    source.remove_prefix(size);
  }
  code_ += '\n';
}

void MaskedCell::TakeHeader(std::string_view& source) {
  std::string_view rest = absl::StripLeadingAsciiWhitespace(source);
  if (!absl::ConsumePrefix(&rest, "%%")) return;
  const size_t end = source.find('\n', source.size() - rest.size());
  is_python_ = RunsPython(TakeWord(rest)) && end != kNone;
  if (!is_python_) return;
  // Comments stand in for it, so that no import is put above it.
  header_ = source.substr(0, end + 1);
  source.remove_prefix(header_.size());
  for (auto lines = std::ranges::count(header_, '\n'); lines > 0; --lines) code_ += kHeaderLine;
}

bool MaskedCell::TakeMagic(std::string_view& source) {
  const auto line_at = [&](size_t from) {
    return absl::StripTrailingAsciiWhitespace(source.substr(0, source.find('\n', from)));
  };
  std::string_view line = line_at(0);
  const size_t start = MagicStart(line);
  if (start == kNone) return false;
  for (size_t end = source.find('\n'); line.ends_with('\\') && end != kNone;) {
    line = line_at(end + 1);
    end = source.find('\n', end + 1);
  }

  std::string_view magic = line.substr(start);
  const bool is_statement = start == line.find_first_not_of(kSpace);
  const std::string_view timed = TimedStatement(magic);
  magic.remove_suffix(timed.size());
  std::string name = absl::StrCat(kMaskPrefix, masks_.size(), "__");
  if (!timed.empty()) name += is_statement ? "; " : " = ";
  for (auto lines = std::ranges::count(magic, '\n'); lines > 0; --lines) name += "\\\n";
  if (name.ends_with('\n')) name += ".end";
  const auto number = static_cast<uint32_t>(std::ranges::count(code_, '\n') + 1);
  absl::StrAppend(&code_, line.substr(0, start), name, timed);
  masks_.push_back({std::move(name), std::string(magic), number});
  source.remove_prefix(line.size());
  return true;
}

std::string MaskedCell::Unmask(std::string_view code) const {
  std::vector<std::pair<std::string_view, std::string_view>> originals = {{kHeaderLine, ""}};
  for (const Mask& mask : masks_) originals.emplace_back(mask.name, mask.original);
  return absl::StrCat(header_, absl::StripSuffix(absl::StrReplaceAll(code, originals), "\n"));
}

uint32_t MaskedCell::Column(uint32_t line, uint32_t column) const {
  const auto mask = std::ranges::find(masks_, line, &Mask::line);
  if (mask == masks_.end() || column < mask->name.size()) return column;
  return column - mask->name.size() + mask->original.size();
}

}  // namespace sporeport::convert
