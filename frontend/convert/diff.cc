#include "frontend/convert/diff.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace sporeport::convert {
namespace {

constexpr size_t kContext = 3;
constexpr int kMaxDepth = 32;

// A line in the old text, and one in the new.
struct Place {
  size_t a = 0;
  size_t b = 0;
};

struct Change {
  Place begin;
  Place end;
};

std::vector<std::string_view> LinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  }
  return lines;
}

// The longest run of `pairs`, which are in the order of `a`, that is also in the order of `b`.
std::vector<Place> LongestRising(const std::vector<Place>& pairs) {
  std::vector<size_t> ends;  // Of the best run of each length.
  std::vector<size_t> previous(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto end =
        std::ranges::lower_bound(ends, pairs[i].b, {}, [&](size_t k) { return pairs[k].b; });
    if (end != ends.begin()) previous[i] = end[-1];
    (end == ends.end() ? ends.emplace_back() : *end) = i;
  }
  std::vector<Place> run(ends.size());
  for (size_t n = run.size(), i = n == 0 ? 0 : ends.back(); n > 0; i = previous[i]) {
    run[--n] = pairs[i];
  }
  return run;
}

// Patience diff: lines that occur once on each side are matched first, then the gaps between them.
class Differ {
 public:
  Differ(std::string_view before, std::string_view after)
      : a_(LinesOf(before)), b_(LinesOf(after)) {
    Compare({}, {a_.size(), b_.size()}, 0);
  }

  void AppendHunks(std::string& text) const {
    for (std::span<const Change> rest = changes_; !rest.empty();) {
      size_t count = 1;
      while (count < rest.size() && rest[count].begin.a - rest[count - 1].end.a <= 2 * kContext) {
        ++count;
      }
      AppendHunk(rest.first(count), text);
      rest = rest.subspan(count);
    }
  }

 private:
  void Compare(Place begin, Place end, int depth) {
    const auto both_left = [&] { return begin.a < end.a && begin.b < end.b; };
    while (both_left() && a_[begin.a] == b_[begin.b]) begin = {begin.a + 1, begin.b + 1};
    while (both_left() && a_[end.a - 1] == b_[end.b - 1]) end = {end.a - 1, end.b - 1};
    if (begin.a == end.a && begin.b == end.b) return;
    const std::vector<Place> anchors = LongestRising(UniquePairs(begin, end));
    if (anchors.empty() || depth == kMaxDepth) return changes_.push_back({begin, end});
    for (const Place anchor : anchors) {
      Compare(begin, anchor, depth + 1);
      begin = {anchor.a + 1, anchor.b + 1};
    }
    Compare(begin, end, depth + 1);
  }

  std::vector<Place> UniquePairs(Place begin, Place end) const {
    struct Seen {
      int in_a = 0;
      int in_b = 0;
      size_t b = 0;
    };
    absl::flat_hash_map<std::string_view, Seen> seen;
    for (size_t a = begin.a; a < end.a; ++a) ++seen[a_[a]].in_a;
    for (size_t b = begin.b; b < end.b; ++b) {
      Seen& line = seen[b_[b]];
      ++line.in_b;
      line.b = b;
    }
    std::vector<Place> pairs;
    for (size_t a = begin.a; a < end.a; ++a) {
      const Seen& line = seen[a_[a]];
      if (line.in_a == 1 && line.in_b == 1) pairs.push_back({a, line.b});
    }
    return pairs;
  }

  void AppendHunk(std::span<const Change> changes, std::string& text) const {
    const auto range = [](size_t begin, size_t end) {
      return absl::StrCat(begin + (end > begin ? 1 : 0), ",", end - begin);
    };
    const auto append = [&](std::string_view sign, const auto& lines, size_t begin, size_t end) {
      for (const std::string_view line : std::span(lines).subspan(begin, end - begin)) {
        absl::StrAppend(&text, sign, line,
                        line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
      }
    };
    const Place first = changes.front().begin;
    const Place last = changes.back().end;
    const size_t above = std::min(kContext, first.a);
    const size_t below = std::min(kContext, a_.size() - last.a);
    absl::StrAppend(&text, "@@ -", range(first.a - above, last.a + below), " +",
                    range(first.b - above, last.b + below), " @@\n");
    size_t done = first.a - above;
    for (const auto& [begin, end] : changes) {
      append(" ", a_, done, begin.a);
      append("-", a_, begin.a, end.a);
      append("+", b_, begin.b, end.b);
      done = end.a;
    }
    append(" ", a_, done, done + below);
  }

  std::vector<std::string_view> a_;
  std::vector<std::string_view> b_;
  std::vector<Change> changes_;
};

// Both patch and Git read a name in C's quotes, though neither takes an escaped apostrophe.
std::string Label(std::string_view side, std::string_view path) {
  std::string escaped;
  for (const char& c : path) escaped += c == '\'' ? "'" : absl::Utf8SafeCEscape({&c, 1});
  return escaped == path && !absl::StrContains(path, ' ') ? absl::StrCat(side, path)
                                                          : absl::StrCat("\"", side, escaped, "\"");
}

}  // namespace

std::string UnifiedDiff(std::string_view path, std::optional<std::string_view> before,
                        std::string_view after) {
  if (before == after) return "";
  const std::string a = Label("a/", path);
  const std::string b = Label("b/", path);
  std::string text =
      absl::StrCat("diff --git ", a, " ", b, before ? "\n" : "\nnew file mode 100644\n");
  if (!before && after.empty()) return text;
  absl::StrAppend(&text, "--- ", before ? a : "/dev/null", "\n+++ ", b, "\n");
  Differ(before.value_or(""), after).AppendHunks(text);
  return text;
}

}  // namespace sporeport::convert
