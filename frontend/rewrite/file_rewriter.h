#ifndef SPOREPORT_FRONTEND_REWRITE_FILE_REWRITER_H_
#define SPOREPORT_FRONTEND_REWRITE_FILE_REWRITER_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "frontend/flow/flow.h"
#include "frontend/flow/members.h"
#include "frontend/rewrite/conversion.h"
#include "frontend/rewrite/import_names.h"
#include "frontend/rewrite/survey.h"
#include "frontend/rewrite/term.h"

namespace sporeport::rewrite {

// Converts one file. Statements give a list of edits. An expression gives its new text, or nothing
// if it stays, and is built from the new texts of its parts. The parts are in the files named
// below.
class FileRewriter {
 public:
  FileRewriter(const flow::Flow& flow, const Survey& survey, python::FileId file);
  Conversion Run();
  // Decides which layers are MindSpore's own, by trying the calls that build them.
  static void SettleLayers(const flow::Flow& flow, Survey& survey);

 private:
  using Actuals = absl::InlinedVector<Actual, 6>;
  using Rewritten = std::optional<Code>;
  struct Edit {
    uint32_t begin;
    uint32_t end;
    std::string text;
  };
  // A use of a rule, written in place or as a call of the rule.
  struct Spelling {
    Rewritten code;
    std::string title;  // Of the MindSpore spelling; empty for a call of the rule.
    bool is_unchanged = false;
  };
  // A name in PyTorch, and what it comes to.
  struct Reference {
    Name path;
    const rules::Api* api = nullptr;
  };

  // file_rewriter.cc
  void Visit(NodeId node);
  void Replace(NodeId node, std::string text) {
    edits_.push_back({tree_[node].begin, tree_[node].end, std::move(text)});
  }
  void Record(NodeId node, Finding::Outcome outcome, std::string_view api, std::string replacement,
              std::string advice = "");
  void RecordSpelling(NodeId node, const rules::Api& api, const rules::Definition& rule,
                      const Spelling& spelling);
  // Reports a node, puts a comment over its statement, and gives what raises in its place.
  Code Unconverted(NodeId node, std::string_view api, std::string advice);
  void Comment(NodeId node, std::string_view api);
  // The white space before a statement, if it starts its line.
  std::optional<std::string_view> IndentOf(NodeId statement) const;
  // Whether only a comment follows a statement on its line.
  bool EndsLine(NodeId statement) const;
  // Adds a line after a statement. Returns false if the layout has no place for it.
  bool InsertAfter(NodeId statement, std::string_view line);
  bool RunsAtImport(NodeId node) const;
  std::string Compat(std::string_view name);
  std::string Quoted(std::string_view text) const;
  Value ValueOf(NodeId node) const { return facts_.values[node]; }
  bool HasMark(NodeId node, uint16_t mark) const { return (facts_.marks[node] & mark) != 0; }
  std::string ApplyEdits();

  // imports.cc
  void VisitImport(NodeId statement);
  // The statement that binds a name in place of its import, if the name must stay bound.
  std::optional<std::string> Rebinding(NodeId alias, Name path);
  bool IsExported(Name name) const;
  void RemoveStatements();
  std::vector<std::string> InsertImports();

  // idioms.cc. Those that return a bool say whether they applied.
  bool VisitLoopOverModules(NodeId loop);
  void VisitDecorator(NodeId decorator);
  bool CutFromWrapped(NodeId wrapper);
  // MindSpore compiles no static `construct`.
  bool VisitStaticForward(NodeId method);
  // MindSpore's containers guess the names of weights that are added later, and it exports no model
  // in which two guesses are equal.
  void NameWeightsAgain(NodeId definition);
  void CollectFilledContainers(NodeId node, std::vector<std::string_view>& filled) const;
  // Whether a method is called on a list, in a function that takes a tensor.
  bool IsListInModelCode(NodeId call) const;
  // `a.type() == b.type()`, and `^` between two tests.
  Rewritten RewriteTest(NodeId operation, python::Op op, NodeId right);
  bool RemoveDecorator(NodeId decorator);
  bool ReadsUnderscore();

  // compilable.cc. Those that return a bool and visit say whether they applied.
  // Whether a node lies in a method of a module, or in a function that takes a tensor first.
  bool IsModelCode(NodeId node) const;
  void BindOnEveryPath(NodeId function);
  // Whether the data decides if a variable gets a value.
  bool IsBoundByData(NodeId name) const;
  bool VisitDelete(NodeId statement);
  // What is left of `self.a = self.a.to(device)`.
  bool VisitSelfAssignment(NodeId statement);
  // A block that only silences warnings. Those of PyTorch are gone.
  bool VisitQuietBlock(NodeId statement);
  Rewritten RewritePythonCall(NodeId call);
  // `tolist` of a tensor that is made from sizes there and then.
  Rewritten SizesAsList(NodeId call);
  Rewritten KeywordsAsDisplay(NodeId call);
  Rewritten MapAsComprehension(NodeId call);
  Rewritten ReversedAsSlice(NodeId call);
  // `all` and `any` of a list of bools.
  Rewritten TestsAsMembership(NodeId call);
  // In a graph, `round` gives a float.
  Rewritten RoundedToInt(NodeId call);
  // A graph starts a bare `super()` from the object's class, and so never gets past a subclass's
  // base.
  Rewritten SuperWithClass(NodeId call) const;
  Rewritten RewriteEnumValue(NodeId attribute);
  bool IsTextEnum(flow::ClassId id) const;

  // classes.cc
  void VisitClass(NodeId definition);
  void VisitMember(NodeId statement, flow::ClassId owner);
  // Returns whether it found the place for the call.
  bool StartInTraining(NodeId definition);
  // What an attribute is called in the output; nothing if only running can tell.
  std::optional<Name> RenamedAttribute(Value receiver, Name name) const;

  // expressions.cc
  Rewritten Rewrite(NodeId node);
  Rewritten RewriteAnew(NodeId node);
  Code CodeOf(NodeId node);
  Code CodeOf(const Actual& actual, NodeId node);
  // The node's text, with these edits and with its children rewritten.
  Rewritten Splice(NodeId node, absl::InlinedVector<Edit, 2> edits = {},
                   NodeId skipped = python::kNoNode);
  Rewritten RewriteOperator(NodeId node);
  bool NeedsOperatorRule(python::Op op, Value left, Value right) const;
  Rewritten RewriteSubscript(NodeId node);
  bool VisitItemStore(NodeId statement);
  // The index of a subscript, as a value.
  std::string KeyOf(NodeId subscript);
  // Why MindSpore's own subscript would not do.
  enum class IndexTrouble : uint8_t { kNone, kGradientOfStep, kOther };
  IndexTrouble TroubleOf(NodeId subscript) const;

  // formats.cc
  Rewritten RewriteField(NodeId field);
  bool IsFormatCall(NodeId call) const;
  Rewritten RewriteFormatCall(NodeId call);
  // `has_format` says that a format is surely applied to it, so that a tensor must be one number.
  Rewritten Formattable(NodeId value, bool has_format);

  // references.cc
  // The name in PyTorch that a name or a chain of attributes spells, short of a rule's attributes.
  std::optional<Reference> ReferenceAt(NodeId node) const;
  Code RewriteReference(NodeId node, const Reference& reference);
  Rewritten RewriteAttribute(NodeId node);
  bool VisitAttributeStore(NodeId statement);
  Rewritten RewriteReflection(NodeId call);

  // patterns.cc
  void VisitPatternName(NodeId node);

  // calls.cc
  Rewritten RewriteCall(NodeId call);
  Rewritten RewriteFunctionCall(NodeId call, const Reference& reference);
  Rewritten RewriteMethodCall(NodeId call, const flow::Meaning& meaning);
  Rewritten RewriteSuperCall(NodeId call, const rules::Api& api);
  Actuals ActualsOf(NodeId call, const rules::Definition* rule, NodeId receiver = python::kNoNode);
  // Turns `torch.FloatTensor` into its dtype.
  void NameAsDType(Actual& type);
  bool Fits(const rules::Definition& rule, std::span<const Actual> actuals) const;
  Code Misfit(NodeId call, const rules::Api& api, std::span<const Actual> actuals);
  // Whether the rule comes to just what the user wrote.
  bool IsUnchangedBy(NodeId use, const rules::Definition& rule, std::span<const Actual> actuals);
  bool GivesFirstArgument(const rules::Definition& rule, std::span<const Actual> actuals) const;
  // MindSpore's own spelling, if there is one for these arguments.
  std::optional<Spelling> SpellInPlace(NodeId use, const rules::Definition& rule,
                                       std::span<const Actual> actuals);
  Spelling Spell(NodeId use, const rules::Definition& rule, std::span<const Actual> actuals);
  Code CallWith(std::string callee, NodeId call, std::span<const Actual> actuals);

  // layers.cc
  Rewritten RewriteLayerCall(NodeId call, const rules::Api& api, std::span<const Actual> actuals);
  // MindSpore's layer. A last `**kwargs` is passed on to it, if the rule says that it may be.
  std::optional<Spelling> SpellNatively(NodeId call, const rules::Definition& type,
                                        std::span<const Actual> actuals);
  // What stands for a class or a function where it is not called, if MindSpore's will do.
  std::optional<Code> NativeValue(NodeId node, const rules::Definition& type);
  // A native callable that does what the rule does with such arguments, and refuses all others.
  // `arguments` are those of one call, or empty for any.
  std::optional<Code> Factory(const rules::Definition& rule, const NativeLayers::Keywords& keywords,
                              std::span<const Actual> arguments = {});
  std::optional<NativeLayers::Keywords> KeywordsOfFactory(NodeId call,
                                                          const rules::Definition& rule);

  // writes.cc
  Rewritten RewriteWrite(NodeId call, const rules::Api& api, Actuals actuals);
  // The new value that an in-place call, and those folded into it, give to `source`.
  Spelling NewValue(NodeId call, const rules::Api& api, Actuals actuals, const Actual& source);
  Code CallWriter(NodeId call, const rules::Api& api, Actuals actuals, const Actual& target,
                  bool is_detached);
  bool SeemsParameter(NodeId target) const;
  // Whether a write can be MindSpore's own `set_data`.
  bool CanSetData(NodeId write, NodeId target) const;
  bool ChangesDType(NodeId call, const rules::Api& api) const;
  void VisitAugAssign(NodeId statement);
  // A view that takes part in a write which is seen through another view.
  Code RewriteLinkedView(NodeId node);

  const flow::Flow& flow_;
  const flow::Kinds& kinds_;
  const flow::Index& index_;
  const Survey& survey_;
  const rules::Catalog& catalog_;
  python::FileId file_;
  const Source& source_;
  const python::Tree& tree_;
  const python::Scopes& scopes_;
  const flow::FileFacts& facts_;
  ImportNames names_;
  std::vector<Edit> edits_;
  std::vector<std::pair<uint32_t, Finding>> findings_;
  // The rewritten expressions of the statement in hand, so that each is reported once.
  absl::flat_hash_map<NodeId, Code> rewritten_;
  absl::btree_map<NodeId, std::vector<std::string>> comments_;
  std::vector<NodeId> removed_;  // Statements, in source order.
  uint32_t first_use_ = UINT32_MAX;
  char quote_ = '"';
  bool records_gradients_ = false;
  std::optional<bool> reads_underscore_;
};

bool ImportsTorch(const python::Project& project, python::FileId file);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_FILE_REWRITER_H_
