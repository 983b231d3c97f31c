#include "emit/layouts.h"

using namespace llvm;

namespace heddle::lower {

Layouts::Layouts(Unit& unit) : tables_(unit.tables) {
  if (unit.settings.layouts.empty()) return;
  listed_ = std::move(*cantFail(json::parse(unit.settings.layouts)).getAsObject());
}

Constant* Layouts::tableOf(const json::Object* layout, ArrayRef<std::uint64_t> offsets) {
  if (layout == nullptr) return tables_.null();
  const auto number = [&](unsigned bits, const json::Object& from, StringRef key) {
    return tables_.number(bits, from.getInteger(key).value_or(0));
  };
  std::vector<Constant*> members;
  if (const json::Array* listed = layout->getArray("members")) {
    for (const auto [index, value] : enumerate(*listed)) {
      const json::Object& member = *value.getAsObject();
      append_range(members,
                   std::array{tables_.text(member.getString("name").value_or("")),
                              offsets.empty() ? number(64, member, "offset") : tables_.number(64, offsets[index]),
                              tableOf(member.getObject("layout"))});
    }
  }
  return tables_.shared({number(64, *layout, "size"), tableOf(layout->getObject("element")),
                         members.empty() ? tables_.null() : tables_.shared(members),
                         tables_.number(32, members.size() / 3), number(8, *layout, "form"),
                         number(8, *layout, "type")});
}

Constant* Layouts::ofVariable(StringRef symbol) { return tableOf(listed_.getObject(symbol)); }

Constant* Layouts::ofParameters(StringRef symbol, ArrayRef<std::uint64_t> offsets) {
  const json::Object* kernel = listed_.getObject(symbol);
  return tableOf(kernel != nullptr && kernel->getArray("members")->size() == offsets.size() ? kernel : nullptr,
                 offsets);
}

}  // namespace heddle::lower
