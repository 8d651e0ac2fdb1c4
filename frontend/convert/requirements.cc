#include "frontend/convert/requirements.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/files.h"
#include "core/source.h"

namespace sporeport::convert {
namespace {

using Outcome = rewrite::Finding::Outcome;

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kMindSpore = "mindspore==2.10.*";

// One line of the list, with those that continue it. The parts point into the text.
struct Line {
  std::string_view text;     // With its line end.
  std::string_view subject;  // "torch[extra]>=2", or an option.
  std::string_view marker;   // From the semicolon, with the space before it.
  std::string_view comment;  // From the "#", with the space before it.
  std::string_view end;
  std::string name;  // Normal. Empty for an option.
};

// Splits `text` at `place`, and gives the second part with the space that precedes it.
std::string_view CutAt(std::string_view& text, size_t place) {
  const std::string_view whole = text;
  text = text.substr(0, place);
  text = text.substr(0, text.find_last_not_of(" \t\\\r\n") + 1);
  return place == kNone ? std::string_view() : whole.substr(text.size());
}

std::string NameIn(std::string_view subject) {
  if (const size_t egg = subject.find("#egg="); egg != kNone) {
    subject.remove_prefix(egg + 5);
  } else if (subject.ends_with(".whl") && !absl::StrContains(subject, '@')) {
    subject = BaseNameOf(subject).substr(0, BaseNameOf(subject).find('-'));
  }
  if (subject.starts_with('-')) return "";
  return NormalName(subject.substr(0, subject.find_first_of(" \t\\[(<>=!~@&")));
}

Line TakeLine(std::string_view& text) {
  size_t size = 0;
  std::string_view body;
  size_t hash = kNone;
  do {
    size = std::min(text.find('\n', size), text.size() - 1) + 1;
    body = absl::StripSuffix(absl::StripSuffix(text.substr(0, size), "\n"), "\r");
    hash = body.starts_with('#') ? 0 : std::min(body.find(" #"), body.find("\t#"));
  } while (hash == kNone && body.ends_with('\\') && size < text.size());
  Line line{.text = text.substr(0, size), .end = text.substr(body.size(), size - body.size())};
  text.remove_prefix(size);
  line.comment = CutAt(body, hash);
  CutAt(body, body.find("--hash"));
  line.marker = CutAt(body, body.find(';'));
  line.subject = absl::StripLeadingAsciiWhitespace(body);
  line.name = NameIn(line.subject);
  return line;
}

bool IsTorchs(std::string_view name) {
  return name == "torch" || name == "torchvision" || name == "torchaudio" || name == "pytorch";
}

bool IsTorchIndex(const Line& line) {
  const std::string_view option = line.subject;
  const auto has = [&](std::string_view part) { return absl::StrContains(option, part); };
  return (option.starts_with("-i") || option.starts_with("-f") ||
          option.starts_with("--index-url") || option.starts_with("--extra-index-url") ||
          option.starts_with("--find-links")) &&
         has("pytorch") && (has("/whl") || has("wheels"));
}

// A requirement of NumPy, held below version 2.
std::string CappedNumpy(std::string_view subject) {
  const size_t start = subject.find_first_of("<>=!~");
  if (start == kNone || absl::StrContains(subject, '(')) return "numpy<2";
  for (std::string_view clause : absl::StrSplit(subject.substr(start), ',')) {
    clause = absl::StripAsciiWhitespace(clause);
    const std::string_view version =
        clause.substr(std::min(clause.find_first_not_of("<>=!~ "), clause.size()));
    int major = 0;
    if (clause.starts_with('!') ||
        !absl::SimpleAtoi(version.substr(0, version.find('.')), &major)) {
      continue;
    }
    const bool is_below_two = clause.starts_with('<') && !clause.starts_with("<=") && major == 2 &&
                              version.find_first_not_of(".0", 1) == kNone;
    if (is_below_two || (major < 2 && !clause.starts_with('>'))) return std::string(subject);
    if (major >= 2 && !clause.starts_with('<')) return "numpy<2";
  }
  return absl::StrCat(subject, ",<2");
}

class Rewriter {
 public:
  Rewriter(std::string_view text, std::span<const Package> included)
      : source_("", std::string(text)), included_(included) {
    std::string_view rest = source_.text().substr(source_.LineStart(0));
    text_ = source_.text().substr(0, source_.LineStart(0));
    while (!rest.empty()) {
      lines_.push_back(TakeLine(rest));
      listed_.insert(lines_.back().name);
    }
  }

  rewrite::Conversion Run() && {
    const bool has_torch =
        std::ranges::any_of(lines_, [&](const Line& line) { return GivesWay(line.name); });
    for (const Line& line : lines_) {
      if (GivesWay(line.name)) {
        Replace(line, InPlaceOf(line));
      } else if (IsTorchIndex(line)) {
        Replace(line, {});
      } else if (has_torch && line.name == "numpy" && CappedNumpy(line.subject) != line.subject) {
        Replace(line, {absl::StrCat(CappedNumpy(line.subject), line.marker)});
      } else {
        text_ += line.text;
      }
    }
    if (conversion_.findings.empty()) return {};
    if (has_torch && absl::StrContains(text_, "--hash")) {
      conversion_.findings.insert(
          conversion_.findings.begin(),
          {Outcome::kUnconverted,
           {},
           "--hash",
           "",
           "pip takes hashes for all lines or none, and the new lines have none. Lock the list "
           "again."});
    }
    conversion_.text = std::move(text_);
    return std::move(conversion_);
  }

 private:
  bool GivesWay(std::string_view name) const {
    return IsTorchs(name) || std::ranges::any_of(included_, [&](const Package& package) {
             return NormalName(package.distribution) == name;
           });
  }

  // MindSpore, and what the line brought in that the converted code still needs.
  std::vector<std::string> InPlaceOf(const Line& line) {
    std::vector<std::string> wanted;
    if (line.name == "torch" || !listed_.contains("torch")) {
      wanted = {std::string(kMindSpore), "numpy<2"};
    }
    if (line.name == "torchvision") wanted.emplace_back("pillow");
    for (const Package& package : included_) {
      const std::string name = NormalName(package.distribution);
      if (name != line.name && listed_.contains(name)) continue;
      wanted.insert(wanted.end(), package.requirements.begin(), package.requirements.end());
    }
    std::vector<std::string> lines;
    for (const std::string& requirement : wanted) {
      std::string_view rest = requirement;
      const Line parsed = TakeLine(rest);
      const std::string_view marker = parsed.marker.empty() ? line.marker : parsed.marker;
      if (GivesWay(parsed.name) || listed_.contains(parsed.name) ||
          added_.contains({parsed.name, ""}) || !added_.emplace(parsed.name, marker).second) {
        continue;
      }
      lines.push_back(absl::StrCat(
          parsed.name == "numpy" ? CappedNumpy(parsed.subject) : parsed.subject, marker));
    }
    return lines;
  }

  void Replace(const Line& line, std::vector<std::string> lines) {
    const auto offset = static_cast<uint32_t>(line.subject.data() - source_.text().data());
    conversion_.findings.push_back({Outcome::kNative, source_.PositionOf(offset),
                                    std::string(line.subject), absl::StrJoin(lines, ", "), ""});
    if (!lines.empty()) {
      lines[0] += line.comment;
    } else if (!line.comment.empty()) {
      lines.emplace_back(line.comment.substr(line.comment.find('#')));
    } else {
      return;
    }
    absl::StrAppend(&text_, absl::StrJoin(lines, source_.newline()), line.end);
  }

  const Source source_;
  const std::span<const Package> included_;
  std::vector<Line> lines_;
  std::set<std::string> listed_;
  std::set<std::pair<std::string, std::string>> added_;  // Names, with their markers.
  std::string text_;
  rewrite::Conversion conversion_;
};

}  // namespace

std::string NormalName(std::string_view name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"-", "_"}, {".", "_"}});
}

rewrite::Conversion ConvertRequirements(std::string_view text, std::span<const Package> included) {
  return Rewriter(text, included).Run();
}

}  // namespace sporeport::convert
