#include "frontend/convert/sources.h"

#include <utility>

#include "core/files.h"
#include "core/parallel.h"
#include "core/source.h"
#include "core/status_macros.h"
#include "frontend/convert/compat.h"
#include "frontend/convert/dependencies.h"
#include "frontend/convert/requirements.h"
#include "frontend/python/encoding.h"

namespace sporeport::convert {

void Sources::Load() {
  for (const Entry& entry : input_.entries) {
    if (entry.kind() == FileKind::kOther || IsCompatPath(entry.path)) continue;
    result_.files.push_back(
        {.path = entry.path, .kind = entry.kind(), .is_included = entry.is_included()});
  }
  scripts_.resize(result_.files.size());
  progress_.Start("Reading", scripts_.size());
  ParallelFor(scripts_.size(), options_.threads, [&](size_t i) {
    scripts_[i].result = &result_.files[i];
    result_.files[i].error = Load(scripts_[i]).message();
    progress_.Step();
  });
}

absl::Status Sources::Load(Script& script) const {
  const std::string& path = script.result->path;
  const FileKind kind = script.result->kind;
  ASSIGN_OR_RETURN(std::string text, ReadFile(input_.Absolute(path), kind == FileKind::kNotebook
                                                                         ? kMaxNotebookBytes
                                                                         : python::kMaxFileBytes));
  if (kind == FileKind::kRequirements) {
    // PowerShell saves `pip freeze` as UTF-16. Any other encoding has ASCII where it matters.
    if (text.starts_with("\xFF\xFE")) {
      script.encoding = "UTF-16LE";
      ASSIGN_OR_RETURN(text, python::Decode(std::move(text), script.encoding));
    }
    return Store(ConvertRequirements(text, input_.packages), script);
  }
  if (kind == FileKind::kNotebook) {
    script.may_be_run = true;
    ASSIGN_OR_RETURN(script.notebook, Notebook::Read(std::move(text)));
    text = script.notebook->module();
  } else {
    script.may_be_run = MayBeScript(path, text);
    script.encoding = python::DeclaredEncoding(text);
    ASSIGN_OR_RETURN(text, python::Decode(std::move(text), script.encoding));
  }
  ASSIGN_OR_RETURN(script.parsed, python::File::Parse(Source(path, std::move(text))));
  return absl::OkStatus();
}

absl::Status Sources::Store(absl::StatusOr<rewrite::Conversion> conversion, Script& script) {
  RETURN_IF_ERROR(conversion.status());
  if (conversion->text) {
    ASSIGN_OR_RETURN(conversion->text,
                     python::Encode(*std::move(conversion->text), script.encoding));
  }
  script.result->conversion = *std::move(conversion);
  return absl::OkStatus();
}

void Sources::Convert() {
  std::vector<std::unique_ptr<python::File>> files;
  std::vector<Script*> by_id;
  for (Script& script : scripts_) {
    if (script.parsed == nullptr) continue;
    files.push_back(std::move(script.parsed));
    by_id.push_back(&script);
  }
  const std::string root_name(BaseNameOf(input_.root));
  const std::vector<std::vector<LibraryImport>> imports = FindLibraryImports(root_name, files);
  progress_.Start("Converting", files.size());
  result_.cache = rewrite::ConvertProject(
      root_name, std::move(files), options_,
      [&](python::FileId id, const Source&, absl::StatusOr<rewrite::Conversion> conversion) {
        by_id[id]->result->error = Store(std::move(conversion), *by_id[id]).message();
        progress_.Step();
      });

  for (size_t id = 0; id < by_id.size(); ++id) {
    FileResult& file = *by_id[id]->result;
    if (file.failed()) continue;
    ReportLibraryImports(imports[id], file, result_);
    if (by_id[id]->notebook) file.error = by_id[id]->notebook->Restore(file).message();
    if (file.failed()) file.conversion = {};
    result_.needs_compat |= file.conversion.needs_compat;
  }
  AdviseOnDependencies(result_);
}

std::vector<std::string_view> Sources::Runnable() const {
  std::vector<std::string_view> paths;
  for (const Script& script : scripts_) {
    if (script.may_be_run && !script.result->is_included) paths.push_back(script.result->path);
  }
  return paths;
}

}  // namespace sporeport::convert
