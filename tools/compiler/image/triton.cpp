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
