#include "tools/model_flags.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "analysis/evaluate/check_file.h"
#include "core/mindir/mindir.h"
#include "core/status_macros.h"
#include "frontend/interpret/interpret.h"
#include "gflags/gflags.h"

DEFINE_string(in_file, "",
              "The Python file that defines the model, or a .mindir file. It is read, never run.");
DEFINE_string(model, "", "A Python expression, in the file's scope, that builds the model.");
DEFINE_string(inputs, "",
              "The model's arguments, between semicolons: 'float32[N,3,224,224];mask=None'.");
DEFINE_string(roots, "", "Folders, between colons, in which to seek imports after the file's own.");
DEFINE_string(key_file, "", "A file that holds the AES key of an encrypted MindIR file.");
DEFINE_string(key_env, "", "An environment variable that holds that key.");
DEFINE_bool(train, false, "Call the model in training mode.");
DEFINE_bool(strict, false, "Also exit with 1 if a value is left unknown.");
DEFINE_bool(summary, false, "Also list the layers, with outputs, parameters and multiply-adds.");
DEFINE_bool(contexts, false, "Also show the tree of contexts, with the cache's hits.");
DEFINE_bool(cache, true, "Reuse the analysis of equal calls. The answers are the same without.");
DEFINE_bool(stats, false, "Also print what the cache did, and the time of each phase.");
DEFINE_int64(max_steps, sporeport::interpret::Request().max_steps,
             "The step budget. What is left when it runs out is unknown.");
DEFINE_string(color, "auto", "Whether text is coloured: always, never, or auto for a terminal.");

namespace sporeport::tools {
namespace {

absl::StatusOr<bool> WantsColor() {
  if (FLAGS_color == "always" || FLAGS_color == "never") return FLAGS_color == "always";
  if (FLAGS_color != "auto")
    return absl::InvalidArgumentError("--color must be always, never or auto");
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0');
}

absl::StatusOr<report::Result> AnalyzeSource(bool wants_layers) {
  if (FLAGS_model.empty()) return absl::InvalidArgumentError("--model is required. See --help");
  if (!FLAGS_key_file.empty() || !FLAGS_key_env.empty()) {
    return absl::InvalidArgumentError("--key_file and --key_env are only for a .mindir file");
  }
  const interpret::Request request = {
      .path = FLAGS_in_file,
      .roots = absl::StrSplit(FLAGS_roots, ':', absl::SkipEmpty()),
      .model = FLAGS_model,
      .inputs = FLAGS_inputs,
      .training = FLAGS_train,
      .use_cache = FLAGS_cache,
      .wants_layers = wants_layers || FLAGS_summary || FLAGS_contexts,
      .max_steps = FLAGS_max_steps};
  for (const std::string& root : request.roots) {
    if (std::error_code error; !std::filesystem::is_directory(root, error)) {
      return absl::InvalidArgumentError(absl::StrCat("--roots: ", root, " is not a folder"));
    }
  }
  return interpret::Interpret(request);
}

absl::StatusOr<report::Result> AnalyzeMindIr() {
  if (!FLAGS_model.empty() || !FLAGS_roots.empty() || FLAGS_train || FLAGS_summary ||
      FLAGS_contexts) {
    return absl::InvalidArgumentError(
        "--model, --roots, --train, --summary and --contexts are only for a Python file");
  }
  ASSIGN_OR_RETURN(const std::string key, mindir::LoadKey(FLAGS_key_file, FLAGS_key_env));
  return analysis::CheckMindIr(FLAGS_in_file, key, FLAGS_inputs,
                               {.use_cache = FLAGS_cache, .max_steps = FLAGS_max_steps});
}

}  // namespace

std::string_view ModelFlagsFile() { return __FILE__; }

absl::StatusOr<Analysis> AnalyzeModel(bool wants_layers) {
  if (FLAGS_in_file.empty()) return absl::InvalidArgumentError("--in_file is required. See --help");
  if (FLAGS_max_steps <= 0) return absl::InvalidArgumentError("--max_steps must be positive");
  ASSIGN_OR_RETURN(const bool color, WantsColor());
  const bool is_mindir = FLAGS_in_file.ends_with(".mindir");
  ASSIGN_OR_RETURN(report::Result result,
                   is_mindir ? AnalyzeMindIr() : AnalyzeSource(wants_layers));
  const bool clean =
      report::ErrorsOf(result).empty() && (!FLAGS_strict || report::CountUnknowns(result) == 0);
  return Analysis{.result = std::move(result),
                  .options = {.color = color,
                              .summary = FLAGS_summary,
                              .contexts = FLAGS_contexts,
                              .stats = FLAGS_stats},
                  .title = is_mindir ? FLAGS_in_file : FLAGS_model,
                  .clean = clean};
}

}  // namespace sporeport::tools
