// All that a Machine holds, and the operations that only its own files need.

#ifndef SPOREPORT_FRONTEND_INTERPRET_STATE_H_
#define SPOREPORT_FRONTEND_INTERPRET_STATE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string>
#include <vector>

#include "analysis/conditions.h"
#include "core/diagnostic.h"
#include "frontend/interpret/code.h"
#include "frontend/interpret/framework.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret {

class Evaluator;
class Importer;
class Layers;
class Recorder;

// A moment that the heap can return to, while the journal is held.
struct Checkpoint {
  size_t position = 0;
  uint32_t serial = 0;  // Objects from this one on did not exist.
};

// The old states of objects. It only grows, since a return to a checkpoint is a write as well, so
// checkpoints can be used in any order.
struct Journal {
  struct Entry {
    Object* object;
    Refs items;
    bool is_vague;
  };

  std::vector<Entry> entries;
  int holds = 0;
  uint32_t newest_serial = 0;  // Of the latest checkpoint.
};

// An exception on its way up.
struct Pending {
  Ref exception;
  std::vector<Site> trace;  // Innermost first, without ms_compat.
  std::string layer_path;
  Object* layer = nullptr;
  std::string_view code;
  std::vector<Diagnostic::Operand> operands;
  // It shows a gap in ms_compat or in our model of it, and ends where the program called that.
  bool is_gap = false;
  // ms_compat raised it, and PyTorch may not. The program can catch it, but it is no error.
  bool is_doubtful = false;
};

// How sure the current path is. An import starts afresh.
struct Path {
  int uncertain = 0;  // The unknown conditions that it depends on.
  int catchers = 0;   // The `try` statements with handlers around it.
  uint32_t oldest_write = UINT32_MAX;
};

inline constexpr std::string_view kWaysDiffer = "it is not known which way is taken";
inline constexpr size_t kMaxLength = 1 << 20;  // Of a sequence or a string that we build.

struct State {
  State(analysis::ValueTable& values, int64_t max_steps);
  ~State();

  // heap.cc
  void Attach(Machine& owner);
  template <typename T>
  T* Allocate(Class* type, Layout layout) {
    T* object = new (arena.allocate(sizeof(T), alignof(T))) T();
    objects.push_back(object);
    Stamp(object, type, layout);
    steps_left -= kStepsPerObject;
    return object;
  }
  void Stamp(Object* object, Class* type, Layout layout) {
    object->type = type;
    object->layout = layout;
    object->serial = next_serial++;
  }
  Frame* NewFrame(const Unit& unit, python::ScopeId scope, Frame* parent);
  // Machine::Write, for a change that keeps a dict's index right.
  void Touch(Object* object) {
    path.oldest_write = std::min(path.oldest_write, object->serial);
    if (object->key_epoch == key_epoch || object->watch_epoch >= watch_epoch) Invalidate(object);
    if (object->serial < journal.newest_serial && object->saved_epoch != save_epoch) Save(object);
  }
  void Invalidate(Object* object);
  // Whether the value's class is exactly one of the machine's own.
  bool IsPlain(Ref value) const {
    return !value.is_object() || value.object()->type->serial < plain_limit;
  }

  // journal.cc
  void Save(Object* object);
  void Hold() { ++journal.holds; }
  void Release();
  Checkpoint Mark();
  void Restore(Checkpoint checkpoint);
  // Makes the heap cover the checkpoint too. Containers from `floor` on were made on one of the two
  // ways. With `widen`, what differs becomes unknown. True if the checkpoint did not cover the
  // heap.
  bool Merge(Checkpoint checkpoint, uint32_t floor, bool widen = false);
  // joins.cc
  Ref Join(Ref a, Ref b, uint32_t floor);
  // Joins an older state into the object. True if that state did not cover the present one.
  bool JoinState(const Journal::Entry& old, uint32_t floor, bool widen);

  // dicts.cc: the entry with this key, or -1.
  int64_t FindEntry(Object* dict, Ref key);
  // Whether the key is certainly there, or certainly not.
  Truth HasKey(Object* dict, Ref key);
  Ref FindName(Object* dict, Name name);

  // errors.cc
  bool raising() const { return machine->raising_; }
  void Throw(Pending thrown);
  Pending TakePending();
  // Raises what nothing catches.
  void Halt(std::string_view reason);
  bool IsStackFull() const {
    return std::bit_cast<uintptr_t>(__builtin_frame_address(0)) < stack_limit;
  }
  // Ends the pending exception, and makes a diagnostic or a loss of it.
  void ReportPending();
  void Report(const Pending& error);
  // The innermost place in the program's own code.
  Site CurrentSite() const;
  // Notes that the real program could raise here.
  Ref MayRaise() {
    ++possible_raises;
    return Ref::Unknown();
  }

  // attributes.cc. With `is_unbound`, a method may be returned without its receiver.
  Ref FindAttribute(Ref owner, Name name, bool* is_unbound);
  Ref FindPlainly(Ref owner, Name name, bool* is_unbound);
  Ref MissingAttribute(Ref owner, Name name);
  Ref Bind(Ref member, Ref receiver, Class* type);
  void DelAttrPlainly(Object* owner, Name name);
  // Calls a special method of the value's class. Absent if it has none.
  Ref CallSpecial(Ref receiver, Name name, std::initializer_list<Ref> arguments = {});
  // What to make of a value that lacks an operation: a TypeError only if its class is fully known.
  Ref Unsupported(Ref value, std::string_view what);

  // calls.cc
  Ref CallFunction(Function* function, const Args& args);
  Ref Instantiate(Class* type, const Args& args);
  // generators.cc. `thrown` is absent, or the exception to raise where it stopped. For a generator
  // that ends, the step's item is what it returned.
  Step Resume(Generator* generator, Ref sent, Ref thrown = {});

  // The operations of Python's own types. Those for operators give absent if they do not apply.
  Ref PlainBinary(python::Op op, Ref left, Ref right);
  Ref PlainCompare(python::Op op, Ref left, Ref right);
  Truth PlainContains(Ref container, Ref item);
  Ref PlainLength(Ref value);
  Ref PlainGetItem(Ref container, Ref index);
  void PlainSetItem(Ref container, Ref index, Ref value);  // An absent value deletes.
  Ref PlainIterate(Ref iterable);
  Ref PlainRepr(Ref value);
  Ref PercentFormat(std::string_view format, Ref arguments);

  // comparisons.cc: a kSomeBool may hold a formula over symbolic comparisons.
  Ref Negate(Ref condition);
  Ref Combine(python::Op op, Ref a, Ref b);

  // structure.cc: a write to anything that this value reaches will empty the cache.
  void Watch(Ref value) {
    if (is_caching && value.is_object() && value.object()->watch_epoch < watch_epoch) {
      WatchDeeply(value.object());
    }
  }
  void WatchDeeply(Object* object);

  // Each counts as this many steps, so that the budget bounds memory too.
  static constexpr int kStepsPerObject = 12;
  // The `watch_epoch` of the dict of a class.
  static constexpr uint32_t kClassDict = UINT32_MAX;
  // Its `key_epoch`, once a class of the program is defined. No epoch has this number.
  static constexpr uint32_t kFinishedClass = 1;

  Machine* machine = nullptr;
  analysis::ValueTable& values;
  analysis::Conditions conditions;
  std::unique_ptr<Framework> framework;

  std::pmr::monotonic_buffer_resource arena{1 << 18};
  std::vector<Object*> objects;
  std::vector<Frame*> free_frames;
  uint32_t next_serial = 1;
  uint32_t plain_limit = 0;
  Module* builtins = nullptr;
  Object* ellipsis = nullptr;
  Object* not_implemented = nullptr;

  struct LookupEntry {
    const Class* type = nullptr;
    Name name;
    uint32_t version = 0;
    Ref found;
  };
  std::vector<LookupEntry> lookups = std::vector<LookupEntry>(2048);
  uint32_t class_version = 1;

  Journal journal;
  uint32_t save_epoch = 1;
  Path path;
  uint64_t possible_raises = 0;

  bool is_caching = false;
  uint32_t call_serial = 0;  // Objects from this one on were made by the innermost layer's call.
  uint32_t key_epoch = 2;
  uint32_t watch_epoch = 1;

  Evaluator* running = nullptr;
  int depth = 0;
  int64_t steps_left;
  uintptr_t stack_limit;
  bool is_halted = false;
  Pending pending;
  std::vector<Pending> handled;  // Those whose handlers are running.

  bool notes_losses = false;
  uint64_t error_count = 0;  // Repeats too.
  std::vector<Diagnostic> diagnostics;
  std::vector<Loss> losses;
  std::vector<Site> loss_sites;

  std::unique_ptr<Importer> importer;
  std::unique_ptr<Recorder> recorder;
  std::unique_ptr<Layers> layers;
};

// Runs the two ways of a condition that is not known.
class Fork {
 public:
  enum class Survivors : uint8_t { kBoth, kFirst, kSecond, kNeither };

  // `condition` holds on the first way.
  explicit Fork(State& state, Ref condition = Ref::SomeBool());
  ~Fork();
  Fork(const Fork&) = delete;
  Fork& operator=(const Fork&) = delete;

  // Between the ways: puts the heap back.
  void Switch();
  // After them: drops a way that raised, unless both did. If both are left, the heap is the
  // second's.
  Survivors Settle();

  Checkpoint first_end() const { return first_end_; }
  uint32_t floor() const { return start_.serial; }

 private:
  State& state_;
  Ref condition_;
  Checkpoint start_;
  Checkpoint first_end_;
  size_t condition_count_;
  std::vector<analysis::Condition> first_conditions_;
  std::optional<Pending> first_error_;
};

// While it lives, code runs as if it had run before all else: an import does, or a lazy definition.
// No branch undoes its writes, and they make no call impure.
class Timeless {
 public:
  explicit Timeless(State& state);
  ~Timeless();
  Timeless(const Timeless&) = delete;
  Timeless& operator=(const Timeless&) = delete;

 private:
  State& state_;
  Journal journal_;
  Path path_;
  uint64_t possible_raises_;
};

// core_types.cc and special_methods.cc
void DefineCoreTypes(Machine& machine, Types& types);
void DefineSpecialMethods(Machine& machine);

// The special methods of a binary operator or a comparison.
struct OperatorNames {
  Name plain, reflected, in_place;
};
const OperatorNames& NamesOf(python::Op op);

// The pieces of a string that are its characters.
std::vector<std::string_view> Characters(std::string_view text);

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_STATE_H_
