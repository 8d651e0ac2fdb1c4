#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "tools/report/report.h"
#include "tools/report/tables.h"

namespace sporeport::report {
namespace {

// Parameters of the terminal's code for colour.
constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";
constexpr std::string_view kBlue = "1;34";

constexpr size_t kMaxCalls = 12;
constexpr size_t kMaxLosses = 10;
// Of a long line, the characters shown before a span, and of the span and what follows it.
constexpr uint32_t kMaxBefore = 100;
constexpr uint32_t kMaxAfter = 140;

// Takes characters, not bytes, off the front.
std::string_view Take(std::string_view& text, uint32_t count) {
  size_t end = 0;
  for (; end < text.size() && count > 0; --count) {
    ++end;
    while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
  }
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end);
  return taken;
}

std::string Shown(std::string_view code) {
  return Printable(absl::StrReplaceAll(code, {{"\t", "    "}}));
}

class Writer {
 public:
  explicit Writer(bool color) : color_(color) {}

  std::string Paint(std::string_view style, std::string_view text) const {
    return color_ ? absl::StrCat("\x1b[", style, "m", text, "\x1b[0m") : std::string(text);
  }

  template <typename... Pieces>
  void Line(const Pieces&... pieces) {
    absl::StrAppend(&text_, pieces..., "\n");
  }
  // Whole lines, and then an empty one.
  void Block(std::string_view lines) { Line(lines); }

  void Error(const Diagnostic& error) {
    Line(Paint(kRed, absl::StrCat("error[", error.code, "]")), ": ",
         Paint(kBold, Printable(error.message)));
    Excerpt(error.span, error.function, kRed);
    for (const auto& [role, value] : error.operands) Note(absl::StrCat(role, ": ", value));
    if (!error.layer_class.empty()) {
      Note(absl::StrCat("layer: ", error.layer_path.empty() ? "the model" : error.layer_path, " (",
                        error.layer_class, ")"));
    }
    if (error.layer_built_at) Reference("built at ", *error.layer_built_at, "");
    for (size_t i = 0; i < std::min(error.calls.size(), kMaxCalls); ++i) {
      Reference("called from ", error.calls[i].span, error.calls[i].function);
    }
    if (error.calls.size() > kMaxCalls) Note(Counted(error.calls.size() - kMaxCalls, "more call"));
    Line();
  }

  void Lost(const Loss& loss) {
    Line(Paint(kYellow, "unknown"), ": ", Paint(kBold, Printable(loss.reason)));
    Excerpt(loss.span, "", kYellow);
    if (!loss.layer_path.empty()) Note(absl::StrCat("layer: ", loss.layer_path));
    Line();
  }

  std::string Finish() { return std::move(text_); }

 private:
  static std::string Where(const SourceSpan& span, std::string_view function) {
    return Printable(absl::StrCat(PlaceText(span), function.empty() ? "" : ", in ", function));
  }

  void Excerpt(const SourceSpan& span, std::string_view function, std::string_view style) {
    const std::string number = absl::StrCat(span.begin.line);
    margin_.assign(number.size(), ' ');
    if (span.path.empty()) return;
    std::string_view rest = span.line;
    const uint32_t skipped = span.begin.column - std::min(span.begin.column, kMaxBefore);
    Take(rest, skipped);
    const std::string before =
        (skipped > 0 ? "…" : "") + Shown(Take(rest, span.begin.column - skipped));
    std::string_view shown = Take(rest, kMaxAfter);
    const std::string line = absl::StrCat(before, Shown(shown), rest.empty() ? "" : "…");
    if (span.end.line == span.begin.line) shown = Take(shown, span.end.column - span.begin.column);
    const std::string carets(std::max<size_t>(DisplayWidth(Shown(shown)), 1), '^');
    Line(margin_, Paint(kBlue, "--> "), Where(span, function));
    Line(Paint(kBlue, number + " | "), line);
    Line(margin_, Paint(kBlue, " | "), std::string(DisplayWidth(before), ' '),
         Paint(style, carets));
  }

  void Note(std::string_view text) { Line(margin_, Paint(kBlue, " = "), Printable(text)); }

  void Reference(std::string_view label, const SourceSpan& span, std::string_view function) {
    if (span.path.empty()) return;
    Note(absl::StrCat(label, Where(span, function)));
    std::string_view code = absl::StripAsciiWhitespace(span.line);
    const std::string shown = Shown(Take(code, kMaxAfter));
    Line(margin_, "       ", shown, code.empty() ? "" : "…");
  }

  bool color_;
  std::string margin_;
  std::string text_;
};

}  // namespace

std::string FormatText(const Result& result, const Options& options) {
  Writer out(options.color);
  if (options.summary) out.Block(FormatLayers(result));
  if (options.contexts) out.Block(FormatContexts(result));
  const std::vector<Diagnostic> errors = ErrorsOf(result);
  for (const Diagnostic& error : errors) out.Error(error);
  for (size_t i = 0; i < std::min(result.losses.size(), kMaxLosses); ++i)
    out.Lost(result.losses[i]);
  if (result.losses.size() > kMaxLosses) {
    out.Line("Knowledge was lost at ", Counted(result.losses.size() - kMaxLosses, "more place"),
             ", which --format=json lists.\n");
  }
  out.Line(out.Paint(kBold, "Outputs:"), result.outputs.empty() ? " none" : "");
  for (const std::string& output : ValueTexts(result, result.outputs))
    out.Line("  ", Printable(output));
  if (!result.conditions.conditions.empty()) out.Line(out.Paint(kBold, "Conditions:"));
  for (const std::string& condition : ConditionTexts(result)) out.Line("  ", condition);

  const uint64_t unknowns = CountUnknowns(result);
  out.Line(out.Paint(
      !errors.empty() ? kRed : (unknowns > 0 ? kYellow : kGreen),
      absl::StrCat(Counted(errors.size(), "error"), ", ", Counted(unknowns, "unknown value"))));
  return out.Finish() + (options.stats ? FormatStats(result) : "");
}

}  // namespace sporeport::report
