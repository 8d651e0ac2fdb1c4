// The modules re and fnmatch, on RE2. Where RE2 lacks a form or reads it otherwise, the result is
// unknown.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/source.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"
#include "re2/re2.h"

namespace sporeport::interpret::library {
namespace {

using Text = std::string_view;
// The whole match and each group. One that took no part has no data.
using Groups = std::vector<Text>;

enum Flag : uint16_t { kIgnoreCase = 2, kMultiline = 8, kDotAll = 16, kUnicode = 32, kAscii = 256 };

// Null if it cannot be matched here.
const RE2* Compile(Text pattern, int64_t flags) {
  if ((flags & ~(kIgnoreCase | kMultiline | kDotAll | kUnicode | kAscii)) != 0) return nullptr;
  for (const Text other : {"{,", "[:", "\\Z"}) {
    if (absl::StrContains(pattern, other)) return nullptr;
  }
  const std::string source = absl::StrCat((flags & kIgnoreCase) != 0 ? "(?i)" : "",
                                          (flags & kMultiline) != 0 ? "(?m)" : "",
                                          (flags & kDotAll) != 0 ? "(?s)" : "", pattern);
  thread_local absl::flat_hash_map<std::string, std::unique_ptr<RE2>> compiled;
  std::unique_ptr<RE2>& entry = compiled[source];
  if (entry == nullptr) entry = std::make_unique<RE2>(source, RE2::Quiet);
  return entry->ok() ? entry.get() : nullptr;
}

// A pattern and the text that it is applied to.
struct Subject {
  std::optional<Groups> Match(size_t start, RE2::Anchor anchor) const {
    Groups groups(pattern->NumberOfCapturingGroups() + 1);
    if (!pattern->Match(text, start, text.size(), anchor, groups.data(),
                        static_cast<int>(groups.size()))) {
      return std::nullopt;
    }
    return groups;
  }

  // At most `limit`, if that is not 0. Nothing if one is empty: Python would then look for a longer
  // match at the same place.
  std::optional<std::vector<Groups>> MatchAll(std::optional<int64_t> limit) const {
    if (!limit) return std::nullopt;
    std::vector<Groups> matches;
    for (size_t at = 0; *limit == 0 || std::ssize(matches) < *limit;) {
      std::optional<Groups> groups = Match(at, RE2::UNANCHORED);
      if (!groups) break;
      if (groups->front().empty()) return std::nullopt;
      at = End(groups->front());
      matches.push_back(*std::move(groups));
    }
    return matches;
  }

  int64_t Start(Text group) const { return group.data() - text.data(); }
  int64_t End(Text group) const { return Start(group) + std::ssize(group); }

  const RE2* pattern;
  Text text;
};

Ref GroupValue(Text group) { return group.data() == nullptr ? Ref::None() : Ref::Str(group); }

// The items of a match: tuples of its groups and of their spans, and a dict of their numbers.
enum Item : uint8_t { kGroups, kSpans, kNumbers };

Ref NewMatch(Machine& m, const Subject& subject, const Groups& groups) {
  Refs texts;
  Refs spans;
  for (const Text group : groups) {
    const bool took_part = group.data() != nullptr;
    texts.push_back(GroupValue(group));
    spans.push_back(m.NewTuple({Ref::Int(took_part ? subject.Start(group) : -1),
                                Ref::Int(took_part ? subject.End(group) : -1)}));
  }
  Object* numbers = m.NewDict();
  for (const auto& [number, name] : subject.pattern->CapturingGroupNames()) {
    m.DictSet(numbers, Ref::Str(name), Ref::Int(number));
  }
  return m.New(MemberClass(m, "re", PY_NAME("Match")),
               Refs{m.NewTuple(texts), m.NewTuple(spans), numbers});
}

Ref OfGroup(Machine& m, const Object* match, Item item, Ref group) {
  if (group.is_any_str()) group = m.GetItem(Slot(match, kNumbers), group);
  return m.GetItem(Slot(match, item), group.Or(Ref::Int(0)));
}

Ref Group(Machine& m, Object* self, const Args& args) {
  if (args.size() <= 1) return OfGroup(m, self, kGroups, args[0]);
  Refs texts;
  for (const Ref group : args.positional) texts.push_back(OfGroup(m, self, kGroups, group));
  return m.NewTuple(texts);
}

Ref AllGroups(Machine& m, Object* self, const Args& args) {
  const Object* groups = AsSequence(Slot(self, kGroups));
  if (groups == nullptr) return Ref::Unknown();
  Refs texts(groups->items.begin() + 1, groups->items.end());
  for (Ref& text : texts) text = text.is_none() ? args.Get(0, "default").Or(text) : text;
  return m.NewTuple(texts);
}

Ref NamedGroups(Machine& m, Object* self, const Args& args) {
  std::optional<std::vector<Keyword>> groups = KeywordsOf(Slot(self, kNumbers));
  if (!groups || args.size() + args.keywords.size() > 0) return Ref::Unknown();
  for (Keyword& group : *groups) group.value = OfGroup(m, self, kGroups, group.value);
  return DictOfKeywords(m, *groups);
}

template <int kEnd>
Ref Bound(Machine& m, Object* self, const Args& args) {
  return m.GetItem(OfGroup(m, self, kSpans, args[0]), Ref::Int(kEnd));
}

constexpr Method kMatchMethods[] = {
    {"__getitem__", Group},
    {"end", Bound<1>},
    {"group", Group},
    {"groupdict", NamedGroups},
    {"groups", AllGroups},
    {"span",
     [](Machine& m, Object* self, const Args& args) { return OfGroup(m, self, kSpans, args[0]); }},
    {"start", Bound<0>},
};

template <RE2::Anchor kAnchor>
Ref Search(Machine& m, const Subject& subject, const Args& args) {
  // The third argument of a compiled pattern's method is a position.
  if (!args[0].is_str() && args.size() + args.keywords.size() > 2) return Ref::Unknown();
  const std::optional<Groups> groups = subject.Match(0, kAnchor);
  return groups ? NewMatch(m, subject, *groups) : Ref::None();
}

template <bool kAsMatches>
Ref FindAll(Machine& m, const Subject& subject, const Args&) {
  const auto matches = subject.MatchAll(0);
  if (!matches) return Ref::Unknown();
  Refs found;
  for (const Groups& groups : *matches) {
    Refs texts;
    for (const Text group : std::span(groups).subspan(groups.size() > 1 ? 1 : 0)) {
      texts.push_back(Ref::Str(group));
    }
    found.push_back(kAsMatches ? NewMatch(m, subject, groups)
                               : (texts.size() == 1 ? texts[0] : m.NewTuple(texts)));
  }
  return kAsMatches ? m.Iterate(m.NewTuple(found)) : m.NewList(found);
}

Ref Split(Machine& m, const Subject& subject, const Args& args) {
  const auto matches = subject.MatchAll(IntOr(args.Get(2, "maxsplit"), 0));
  if (!matches) return Ref::Unknown();
  Refs pieces;
  size_t at = 0;
  for (const Groups& groups : *matches) {
    pieces.push_back(Ref::Str(subject.text.substr(at, subject.Start(groups[0]) - at)));
    for (const Text group : std::span(groups).subspan(1)) pieces.push_back(GroupValue(group));
    at = subject.End(groups[0]);
  }
  pieces.push_back(Ref::Str(subject.text.substr(at)));
  return m.NewList(pieces);
}

// A replacement, with its references to the first nine groups filled in.
Ref Expand(Machine& m, Text replacement, const Groups& groups) {
  std::string text;
  for (size_t i = 0; i < replacement.size(); ++i) {
    if (replacement[i] != '\\') {
      text += replacement[i];
      continue;
    }
    const Text digits = replacement.substr(++i, 2);
    const size_t number = digits.empty() ? 0 : digits[0] - '0';
    if (number == 0 || number > 9 || number >= groups.size() ||
        (digits.size() == 2 && absl::ascii_isdigit(digits[1]))) {
      return Ref::SomeStr();
    }
    text += groups[number];
  }
  return m.NewStr(text);
}

Ref Substitute(Machine& m, const Subject& subject, const Args& args) {
  const Ref replacement = args.Get(1, "repl").Or(Ref::Unknown());
  const auto matches = subject.MatchAll(IntOr(args.Get(3, "count"), 0));
  if (!matches || replacement.is_vague()) return Ref::SomeStr();
  std::string text;
  size_t at = 0;
  for (const Groups& groups : *matches) {
    const Ref piece = replacement.is_str() ? Expand(m, replacement.text(), groups)
                                           : m.Call(replacement, {NewMatch(m, subject, groups)});
    if (!piece.is_str() || !m.Spend(std::ssize(piece.text()) / 8)) return Ref::SomeStr();
    absl::StrAppend(&text, subject.text.substr(at, subject.Start(groups[0]) - at), piece.text());
    at = subject.End(groups[0]);
  }
  return m.NewStr(text.append(subject.text.substr(at)));
}

// A function of the module, and a method of a compiled pattern.
struct Operation {
  std::string_view name;
  Ref (*function)(Machine& m, const Subject& subject, const Args& args);
  size_t text_place = 1;
  size_t flags_place = 2;
};
constexpr Operation kOperations[] = {
    {"findall", FindAll<false>},
    {"finditer", FindAll<true>},
    {"fullmatch", Search<RE2::ANCHOR_BOTH>},
    {"match", Search<RE2::ANCHOR_START>},
    {"search", Search<RE2::UNANCHORED>},
    {"split", Split, 1, 3},
    {"sub", Substitute, 2, 4},
};

Ref Apply(Machine& m, const Args& args) {
  const auto& operation = RowOf<Operation>(args);
  Ref pattern = args.Get(0, "pattern");
  Ref given_flags = args.Get(operation.flags_place, "flags");
  if (const Object* compiled = As(pattern, Layout::kInstance)) {
    if (!given_flags.is_absent()) return Ref::Unknown();
    pattern = m.Field(compiled, PY_NAME("pattern"));
    given_flags = m.Field(compiled, PY_NAME("_flags"));
  }
  const std::optional<int64_t> flags = IntOr(given_flags, 0);
  const Ref text = Unbox(args.Get(operation.text_place, "string"));
  // Python's classes of characters cover Unicode, and its `$` also matches before a last newline.
  if (!pattern.is_str() || !flags || !text.is_str() || !IsAscii(text.text()) ||
      (text.text().ends_with('\n') && absl::StrContains(pattern.text(), '$'))) {
    return Ref::Unknown();
  }
  const RE2* compiled = Compile(pattern.text(), *flags);
  if (compiled == nullptr) return m.Lose("the regular expression has a form that is not modelled");
  return operation.function(m, {compiled, text.text().empty() ? Text("") : text.text()}, args);
}

Ref NewPattern(Machine& m, const Args& args) {
  const Ref pattern = args.Get(0, "pattern").Or(Ref::Unknown());
  if (pattern.is_object()) return pattern;
  return NewInstance(
      m, MemberClass(m, "re", PY_NAME("Pattern")),
      {{PY_NAME("pattern"), pattern}, {PY_NAME("_flags"), args.Get(1, "flags").Or(Ref::Int(0))}});
}

std::string Escaped(Text text) {
  std::string escaped;
  for (const char c : text) {
    if (absl::StrContains("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

void FillRe(Machine& m, Object* module) {
  DefineRows(m, module, kOperations, Apply);
  DefineRows(m, DefineClass(m, module, "Pattern"), kOperations, Apply);
  DefineMethods(m, DefineClass(m, module, "Match"), kMatchMethods);
  m.Define(module, {{"compile", NewPattern}, {"escape", [](Machine& m, const Args& args) {
                                                return args[0].is_str()
                                                           ? m.NewStr(Escaped(args[0].text()))
                                                           : Ref::SomeStr();
                                              }}});
  const std::pair<Text, Flag> flags[] = {
      {"A", kAscii},      {"ASCII", kAscii},           {"S", kDotAll},    {"DOTALL", kDotAll},
      {"I", kIgnoreCase}, {"IGNORECASE", kIgnoreCase}, {"M", kMultiline}, {"MULTILINE", kMultiline},
      {"U", kUnicode},    {"UNICODE", kUnicode}};
  for (const auto& [name, flag] : flags) m.Define(module, name, Ref::Int(flag));
}

Truth MatchesWildcards(Ref name, Ref pattern) {
  if (!name.is_str() || !pattern.is_str()) return Truth::kMaybe;
  const Text wildcards = pattern.text();
  std::string source;
  for (size_t i = 0; i < wildcards.size(); ++i) {
    const char c = wildcards[i];
    if (c == '[') {
      const bool is_negated = wildcards.substr(i + 1).starts_with('!');
      const size_t first = i + (is_negated ? 2 : 1);
      i = wildcards.find(']', first + 1);
      if (i == Text::npos) return Truth::kMaybe;
      absl::StrAppend(
          &source, is_negated ? "[^" : "[",
          absl::StrReplaceAll(Escaped(wildcards.substr(first, i - first)), {{"\\-", "-"}}), "]");
    } else {
      source += c == '*' ? ".*" : (c == '?' ? "." : Escaped({&c, 1}));
    }
  }
  const RE2* compiled = Compile(source, kDotAll);
  return compiled == nullptr ? Truth::kMaybe : TruthOf(RE2::FullMatch(name.text(), *compiled));
}

Ref FilterNames(Machine& m, const Args& args) {
  Refs kept;
  for (const Ref name : m.Items(args[0].Or(Ref::Unknown())).value_or(Refs{Ref::Unknown()})) {
    const Truth matches = MatchesWildcards(name, args[1]);
    if (matches == Truth::kMaybe) return m.NewVague(m.types().list);
    if (matches == Truth::kTrue) kept.push_back(name);
  }
  return m.NewList(kept);
}

void FillFnmatch(Machine& m, Object* module) {
  DefineAll(m, module, {"fnmatch", "fnmatchcase"}, [](Machine&, const Args& args) {
    return Ref::Bool(MatchesWildcards(args[0], args[1]));
  });
  m.Define(module, {{"filter", FilterNames}});
}

}  // namespace

void AddPatterns(Machine& m) {
  m.AddModule("re", FillRe);
  m.AddModule("fnmatch", FillFnmatch);
}

}  // namespace sporeport::interpret::library
