// The methods of str.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/source.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;
constexpr Text kSpace = " \t\n\r\f\v\x1c\x1d\x1e\x1f";
constexpr int64_t kMaxWidth = 1 << 16;

// Gives nothing for arguments that it does not know or model.
struct TextMethod {
  std::string_view name;
  std::optional<Ref> (*function)(Machine& m, Text self, const Args& args);
  Ref vague;  // The result if there is none.
  // It counts characters or asks for their class, which only for ASCII can be done on bytes.
  bool needs_ascii = true;
};

Ref CallTextMethod(Machine& m, const Args& args) {
  const auto& method = RowOf<TextMethod>(args);
  const Ref self = Unbox(args[0]);
  if (!self.is_str() || (method.needs_ascii && !IsAscii(self.text()))) return method.vague;
  return method.function(m, self.text(), args.Drop(1)).value_or(method.vague);
}

std::optional<Text> TextOf(Ref value) {
  value = Unbox(value);
  return value.is_str() ? std::optional(value.text()) : std::nullopt;
}

template <bool kLeft, bool kRight>
Text Trim(Text text, Text characters) {
  if (kLeft) text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return kRight ? text.substr(0, text.find_last_not_of(characters) + 1) : text;
}

template <bool kLeft, bool kRight>
std::optional<Ref> Strip(Machine&, Text self, const Args& args) {
  const std::optional<Text> characters = args[0].is_given() ? TextOf(args[0]) : kSpace;
  if (!characters) return std::nullopt;
  return Ref::Str(Trim<kLeft, kRight>(self, *characters));
}

template <bool kFromRight>
std::optional<Ref> Split(Machine& m, Text self, const Args& args) {
  const Ref given = args.Get(0, "sep");
  const bool at_spaces = !given.is_given();
  const std::optional<Text> separator = at_spaces ? " " : TextOf(given);
  const std::optional<int64_t> limit = IntOr(args.Get(1, "maxsplit"), -1);
  if (!separator || separator->empty() || !limit || (at_spaces && !IsAscii(self))) {
    return std::nullopt;
  }
  Refs pieces;
  while (true) {
    if (at_spaces) self = Trim<!kFromRight, kFromRight>(self, kSpace);
    size_t at = kFromRight ? self.rfind(*separator) : self.find(*separator);
    if (at_spaces) at = kFromRight ? self.find_last_of(kSpace) : self.find_first_of(kSpace);
    if (at == kNowhere || std::ssize(pieces) == *limit) break;
    const Text before = self.substr(0, at);
    const Text after = self.substr(at + separator->size());
    pieces.push_back(Ref::Str(kFromRight ? after : before));
    self = kFromRight ? before : after;
  }
  if (!at_spaces || !self.empty()) pieces.push_back(Ref::Str(self));
  if (kFromRight) std::ranges::reverse(pieces);
  return m.NewList(pieces);
}

std::optional<Ref> SplitLines(Machine& m, Text self, const Args& args) {
  if (args.size() + args.keywords.size() > 0) return std::nullopt;
  if (self.find_first_of("\r\f\v\x1c\x1d\x1e") != kNowhere) return std::nullopt;
  Refs lines;
  while (!self.empty()) {
    const Text line = self.substr(0, self.find('\n'));
    lines.push_back(Ref::Str(line));
    self.remove_prefix(std::min(line.size() + 1, self.size()));
  }
  return m.NewList(lines);
}

template <bool kFromRight>
std::optional<Ref> Partition(Machine& m, Text self, const Args& args) {
  const std::optional<Text> separator = TextOf(args[0]);
  if (!separator) return std::nullopt;
  size_t at = kFromRight ? self.rfind(*separator) : self.find(*separator);
  const size_t length = at == kNowhere ? 0 : separator->size();
  if (at == kNowhere) at = kFromRight ? 0 : self.size();
  return m.NewTuple({Ref::Str(self.substr(0, at)), Ref::Str(self.substr(at, length)),
                     Ref::Str(self.substr(at + length))});
}

struct Window {
  Text text;
  int64_t start;
};

// The part that the optional second and third arguments select.
std::optional<Window> WindowOf(Text self, const Args& args) {
  const int64_t size = std::ssize(self);
  const std::optional<int64_t> start = IntOr(args[1], 0);
  const std::optional<int64_t> stop = IntOr(args[2], size);
  if (!start || !stop || (args.size() > 1 && !IsAscii(self))) return std::nullopt;
  const int64_t from = std::max<int64_t>(*start < 0 ? *start + size : *start, 0);
  const int64_t to = std::clamp<int64_t>(*stop < 0 ? *stop + size : *stop, 0, size);
  if (from > to) return std::nullopt;
  return Window{self.substr(from, to - from), from};
}

template <bool kAtEnd>
std::optional<Ref> HasAffix(Machine&, Text self, const Args& args) {
  const std::optional<Window> window = WindowOf(self, args);
  const Object* several = AsSequence(args[0]);
  if (!window) return std::nullopt;
  for (const Ref choice : several != nullptr ? several->items : Refs{args[0]}) {
    const std::optional<Text> affix = TextOf(choice);
    if (!affix) return std::nullopt;
    if (kAtEnd ? window->text.ends_with(*affix) : window->text.starts_with(*affix)) {
      return Ref::Bool(true);
    }
  }
  return Ref::Bool(false);
}

template <bool kAtEnd>
std::optional<Ref> RemoveAffix(Machine&, Text self, const Args& args) {
  const std::optional<Text> affix = TextOf(args[0]);
  if (!affix) return std::nullopt;
  if (kAtEnd && self.ends_with(*affix)) self.remove_suffix(affix->size());
  if (!kAtEnd && self.starts_with(*affix)) self.remove_prefix(affix->size());
  return Ref::Str(self);
}

template <bool kFromRight, bool kMustFind>
std::optional<Ref> Find(Machine& m, Text self, const Args& args) {
  const std::optional<Text> sought = TextOf(args[0]);
  const std::optional<Window> window = WindowOf(self, args);
  if (!sought || !window) return std::nullopt;
  const size_t at = kFromRight ? window->text.rfind(*sought) : window->text.find(*sought);
  if (at != kNowhere) return Ref::Int(window->start + static_cast<int64_t>(at));
  return kMustFind ? m.Raise(m.types().value_error, "substring not found") : Ref::Int(-1);
}

std::optional<Ref> Count(Machine&, Text self, const Args& args) {
  const std::optional<Text> sought = TextOf(args[0]);
  const std::optional<Window> window = WindowOf(self, args);
  if (!sought || sought->empty() || !window) return std::nullopt;
  int64_t count = 0;
  for (size_t at = 0; (at = window->text.find(*sought, at)) != kNowhere; at += sought->size()) {
    ++count;
  }
  return Ref::Int(count);
}

std::optional<Ref> Replace(Machine& m, Text self, const Args& args) {
  const std::optional<Text> old = TextOf(args[0]);
  const std::optional<Text> replacement = TextOf(args[1]);
  const std::optional<int64_t> limit = IntOr(args.Get(2, "count"), -1);
  if (!old || old->empty() || !replacement || !limit) return std::nullopt;
  std::string result;
  for (int64_t done = 0; done != *limit; ++done) {
    const size_t at = self.find(*old);
    if (at == kNowhere || !m.Spend(std::ssize(*replacement) / 8)) break;
    absl::StrAppend(&result, self.substr(0, at), *replacement);
    self.remove_prefix(at + old->size());
  }
  return m.NewStr(result.append(self));
}

std::optional<Ref> Join(Machine& m, Text self, const Args& args) {
  const std::optional<Refs> items = m.Items(args[0].Or(Ref::Unknown()));
  if (!items) return std::nullopt;
  std::string result;
  for (size_t i = 0; i < items->size(); ++i) {
    const std::optional<Text> piece = TextOf((*items)[i]);
    if (!piece || !m.Spend((std::ssize(*piece) + std::ssize(self)) / 8)) return std::nullopt;
    absl::StrAppend(&result, i == 0 ? "" : self, *piece);
  }
  return m.NewStr(result);
}

enum class Case : uint8_t { kLower, kUpper, kCapital, kTitle };

template <Case kCase>
std::optional<Ref> Recase(Machine&, Text self, const Args&) {
  std::string result(self);
  for (size_t i = 0; i < result.size(); ++i) {
    const bool starts = i == 0 || (kCase == Case::kTitle && !absl::ascii_isalpha(self[i - 1]));
    const bool is_upper = kCase == Case::kUpper || (kCase != Case::kLower && starts);
    result[i] = is_upper ? absl::ascii_toupper(self[i]) : absl::ascii_tolower(self[i]);
  }
  return Ref::Str(result);
}

template <bool (*kIs)(unsigned char)>
std::optional<Ref> IsAll(Machine&, Text self, const Args&) {
  return Ref::Bool(!self.empty() && std::ranges::all_of(self, kIs));
}

template <bool (*kIs)(unsigned char), bool (*kIsOther)(unsigned char)>
std::optional<Ref> HasCase(Machine&, Text self, const Args&) {
  return Ref::Bool(std::ranges::any_of(self, kIs) && std::ranges::none_of(self, kIsOther));
}

bool IsSpace(unsigned char c) { return kSpace.find(static_cast<char>(c)) != kNowhere; }

std::optional<Ref> IsIdentifier(Machine&, Text self, const Args&) {
  return Ref::Bool(
      !self.empty() && !absl::ascii_isdigit(self[0]) &&
      std::ranges::all_of(self, [](char c) { return absl::ascii_isalnum(c) || c == '_'; }));
}

// '<', '>' and '^' are as in a format; '0' is `zfill`.
template <char kAlignment>
std::optional<Ref> Pad(Machine& m, Text self, const Args& args) {
  const std::optional<int64_t> width = IntOr(args[0], 0);
  const std::optional<Text> fill = TextOf(args[1].Or(Ref::Str(kAlignment == '0' ? "0" : " ")));
  if (!width || *width > kMaxWidth || !fill || fill->size() != 1) return std::nullopt;
  const int64_t missing = std::max(*width, std::ssize(self)) - std::ssize(self);
  int64_t before = kAlignment == '<' ? 0 : missing;
  if (kAlignment == '^') before = missing / 2 + (missing & *width & 1);
  const bool keeps_sign = kAlignment == '0' && (self.starts_with('-') || self.starts_with('+'));
  std::string result(self);
  result.insert(keeps_sign ? 1 : 0, before, fill->front());
  return m.NewStr(result.append(missing - before, fill->front()));
}

constexpr Ref kText = Ref::SomeStr();
constexpr Ref kTruth = Ref::SomeBool();
constexpr Ref kNumber = Ref::SomeInt();
constexpr TextMethod kMethods[] = {
    {"capitalize", Recase<Case::kCapital>, kText},
    {"casefold", Recase<Case::kLower>, kText},
    {"center", Pad<'^'>, kText},
    {"count", Count, kNumber, false},
    {"endswith", HasAffix<true>, kTruth, false},
    {"find", Find<false, false>, kNumber},
    {"index", Find<false, true>, kNumber},
    {"isalnum", IsAll<absl::ascii_isalnum>, kTruth},
    {"isalpha", IsAll<absl::ascii_isalpha>, kTruth},
    {"isdecimal", IsAll<absl::ascii_isdigit>, kTruth},
    {"isdigit", IsAll<absl::ascii_isdigit>, kTruth},
    {"isidentifier", IsIdentifier, kTruth},
    {"islower", HasCase<absl::ascii_islower, absl::ascii_isupper>, kTruth},
    {"isnumeric", IsAll<absl::ascii_isdigit>, kTruth},
    {"isspace", IsAll<IsSpace>, kTruth},
    {"isupper", HasCase<absl::ascii_isupper, absl::ascii_islower>, kTruth},
    {"join", Join, kText, false},
    {"ljust", Pad<'<'>, kText},
    {"lower", Recase<Case::kLower>, kText},
    {"lstrip", Strip<true, false>, kText},
    {"partition", Partition<false>, Ref::Unknown(), false},
    {"removeprefix", RemoveAffix<false>, kText, false},
    {"removesuffix", RemoveAffix<true>, kText, false},
    {"replace", Replace, kText, false},
    {"rfind", Find<true, false>, kNumber},
    {"rindex", Find<true, true>, kNumber},
    {"rjust", Pad<'>'>, kText},
    {"rpartition", Partition<true>, Ref::Unknown(), false},
    {"rsplit", Split<true>, Ref::Unknown(), false},
    {"rstrip", Strip<false, true>, kText},
    {"split", Split<false>, Ref::Unknown(), false},
    {"splitlines", SplitLines, Ref::Unknown()},
    {"startswith", HasAffix<false>, kTruth, false},
    {"strip", Strip<true, true>, kText},
    {"title", Recase<Case::kTitle>, kText},
    {"upper", Recase<Case::kUpper>, kText},
    {"zfill", Pad<'0'>, kText},
};

Ref NewText(Machine& m, const Args& args) {
  const Ref value = args.Get(1, "object").Or(Ref::Str(Name()));
  return Box(m, args[0], args.size() > 2 ? Ref::SomeStr() : m.Str(value));
}

Ref Character(Machine&, const Args& args) {
  const int64_t code = IntOr(args[0], -1).value_or(-1);
  if (code < 0 || code > 127) return Ref::SomeStr();
  return Ref::Str(std::string(1, static_cast<char>(code)));
}

Ref Code(Machine&, const Args& args) {
  const std::optional<Text> text = TextOf(args[0]);
  return text && text->size() == 1 ? Ref::Int(text->front()) : Ref::SomeInt();
}

void FillString(Machine& m, Object* module) {
  constexpr Text kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  m.Define(module, "ascii_letters", Ref::Str(kLetters));
  m.Define(module, "ascii_lowercase", Ref::Str(kLetters.substr(0, 26)));
  m.Define(module, "ascii_uppercase", Ref::Str(kLetters.substr(26)));
  m.Define(module, "digits", Ref::Str("0123456789"));
}

}  // namespace

void DefineStrings(Machine& m) {
  DefineRows(m, m.types().str, kMethods, CallTextMethod);
  m.Define(m.types().str, {{"__new__", NewText}});
  m.Define(m.builtins(), {{"chr", Character}, {"ord", Code}});
  m.AddModule("string", FillString);
}

}  // namespace sporeport::interpret::library
