#include "image/triton.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include "abi/layout.h"
#include "image/spare_threads.h"

namespace heddle::lower {
namespace {

using namespace llvm;

json::Object tritonLayout(Layout::Form form, std::uint64_t size) {
  return json::Object{{"form", static_cast<int>(form)}, {"size", size}};
}

json::Object layoutOfTritonType(StringRef name) {
  using __heddle::Type;
  if (name.consume_front("*k") || name.consume_front("*")) {
    json::Object pointer = tritonLayout(Layout::Form::Pointer, sizeof(Address));
    return pointer["element"] = layoutOfTritonType(name), pointer;
  }
  static const StringMap<Type> types{
      {"i1", Type::U8},    {"u1", Type::U8},    {"i8", Type::S8},        {"u8", Type::U8},
      {"i16", Type::S16},  {"u16", Type::U16},  {"i32", Type::S32},      {"u32", Type::U32},
      {"i64", Type::S64},  {"u64", Type::U64},  {"fp16", Type::F16},     {"bf16", Type::BF16},
      {"fp32", Type::F32}, {"fp64", Type::F64}, {"fp8e4nv", Type::E4M3}, {"fp8e5", Type::E5M2}};
  const auto type = types.find(name);
  if (type == types.end()) return tritonLayout(Layout::Form::Opaque, 1);
  json::Object number = tritonLayout(Layout::Form::Number, sizeOf(type->second));
  return number["type"] = static_cast<int>(type->second), number;
}

// The Python package adds this to the column of each masked load that has no `other`.
constexpr unsigned kColumnOfMasked = 1 << 14;

// Triton's compiler clears such a load's registers, but promises nothing. They take their zeros from one that is unset.
void leaveMaskedUnset(std::vector<ptx::Item>& body) {
  std::map<std::string, ptx::Item> registers;
  std::string place;
  for (ptx::Item& item : body) {
    if (auto* at = std::get_if<ptx::Place>(&item.what)) {
      auto& [file, line, column] = at->position;
      place = column >= kColumnOfMasked ? formatv("{0}_{1}_{2}", file, line, column).str() : "";
      column %= kColumnOfMasked;
    }
    auto* move = std::get_if<ptx::Statement>(&item.what);
    unsigned width = 0;
    if (place.empty() || move == nullptr || item.isCompiled || !move->name.starts_with("mov.u") ||
        move->operands.size() != 2 || move->operands[1].word != "0" || !to_integer(move->name.substr(5), width))
      continue;
    const std::string name = formatv("{0}_{1}_{2}", kNameOfMasked, width, place);
    registers.try_emplace(
        name, ptx::Declaration{.name = name, .type = formatv("b{0}", width), .elementSize = width / 8}, 0, true);
    // A difference, since what is only copied may be stored in silence.
    move->name.replace(0, 3, "sub");
    move->operands.push_back({.word = name});
  }
  for (auto& [name, declaration] : registers) body.insert(body.begin(), std::move(declaration));
}

}  // namespace

void adaptIfFromTriton(std::string_view text, ptx::ModuleText& module, Settings& settings) {
  StringRef heading = StringRef(text).split('\n').first;
  if (!heading.consume_front("// heddle: from Triton, with")) return;
  settings.isTriton = true;
  SmallVector<StringRef> arguments;
  SplitString(heading, arguments);
  // A descriptor takes several parameters.
  arguments.erase(find_if(arguments, [](StringRef own) { return own.contains(":tensordesc"); }), arguments.end());

  json::Object kernels;
  for (ptx::Routine& routine : module.routines) {
    if (!routine.isKernel || !routine.body) continue;
    ptx::spareRedundantLoads(*routine.body);
    leaveMaskedUnset(*routine.body);
    json::Array members;
    for (std::size_t i = 0; i < routine.parameters.size(); ++i) {
      const auto [name, type] = (i < arguments.size() ? arguments[i] : "").split(':');
      members.push_back(
          json::Object{{"name", json::isUTF8(name) ? name.str() : ""}, {"layout", layoutOfTritonType(type)}});
    }
    json::Object all = tritonLayout(Layout::Form::Struct, 0);
    all["members"] = std::move(members);
    kernels[routine.name] = std::move(all);
  }
  settings.layouts = formatv("{0}", json::Value(std::move(kernels)));
}

}  // namespace heddle::lower
