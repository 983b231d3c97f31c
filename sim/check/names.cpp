#include "check/names.h"

#include <fmt/format.h>

#include <cstring>
#include <span>

namespace heddle {
namespace {

using Form = Layout::Form;

// Leaves the offset within the element.
void addIndex(std::string& text, std::int64_t& offset, std::uint64_t stride) {
  const auto step = static_cast<std::int64_t>(stride);
  const std::int64_t index = offset >= 0 ? offset / step : -((-offset + step - 1) / step);
  text += fmt::format("[{}]", index);
  offset -= index * step;
}

std::string withMember(const std::string& text, const Member& member) {
  return *member.name == 0 ? text : text + (text.empty() ? "" : ".") + member.name;
}

// Goes inwards for as long as one part holds all of the bytes.
Name descend(std::string text, const Layout* layout, std::int64_t offset, std::uint32_t size) {
  for (;;) {
    if (layout->form == Form::Array && layout->element->size != 0) {
      addIndex(text, offset, (layout = layout->element)->size);
      continue;
    }
    const std::span<const Member> members(layout->members, layout->memberCount);
    const auto inner = std::ranges::find_if(members, [&](const Member& member) {
      const std::uint64_t within = offset - member.offset;
      return within < member.layout->size &&
             (within + size <= member.layout->size || member.layout->form == Form::BitFields);
    });
    if (inner == members.end()) break;
    text = withMember(text, *inner);
    offset -= static_cast<std::int64_t>(inner->offset);
    layout = inner->layout;
  }
  if (layout->form == Form::BitFields)
    return {text, {}, "adjacent bit-fields are one place in memory, so a store to one rewrites them all"};
  const bool isNumber = layout->form == Form::Number && offset == 0 && size == layout->size;
  return {offset == 0 ? text : fmt::format("{} + {}", text, offset),
          isNumber ? std::optional(layout->type) : std::nullopt};
}

struct Pointer {
  std::string name;
  Address value;
  const Layout* target;
};

void findPointers(const std::string& name, const Layout& layout, const unsigned char* bytes,
                  std::vector<Pointer>& found) {
  if (layout.form == Form::Pointer && !name.empty()) {
    std::memcpy(&found.emplace_back(name, 0, layout.element).value, bytes, sizeof(Address));
  } else if (layout.form == Form::Array) {
    const std::uint64_t stride = layout.element->size;
    for (std::uint64_t i = 0; stride >= sizeof(Address) && i < layout.size / stride; ++i)
      findPointers(fmt::format("{}[{}]", name, i), *layout.element, bytes + i * stride, found);
  }
  for (const Member& member : std::span(layout.members, layout.memberCount))
    findPointers(withMember(name, member), *member.layout, bytes + member.offset, found);
}

}  // namespace

Name nameIn(const Variable& variable, std::int64_t offset, std::uint32_t size) {
  std::string text = variable.name;
  // Such an array is often only bytes, which the kernel casts.
  const bool isCast = variable.storage == Storage::DynamicShared && size > *variable.strides;
  if (variable.layout != nullptr && !isCast) return descend(text, variable.layout, offset, size);
  for (const std::uint64_t* stride = variable.strides; *stride != 0 && !isCast; ++stride)
    addIndex(text, offset, *stride);
  return {offset == 0 && !isCast ? text : fmt::format("{} + {}", text, offset)};
}

std::string nameOfParameter(const LaunchSpec& spec, std::uint64_t offset) {
  const Layout* all = spec.kernel->parameterLayout;
  const std::string name = all != nullptr ? descend("", all, static_cast<std::int64_t>(offset), 0).text : "";
  return name.starts_with(' ') ? "" : name;
}

std::optional<Name> nameIn(const LaunchSpec& spec, const Allocation& allocation, Address address, std::uint32_t size) {
  std::vector<Pointer> pointers;
  if (spec.kernel->parameterLayout != nullptr)
    findPointers("", *spec.kernel->parameterLayout, spec.parameters.data(), pointers);
  for (Pointer& pointer : pointers) {
    if (allocation.registered != 0) pointer.value += allocation.base - allocation.registered;
  }
  std::erase_if(pointers, [&](const Pointer& one) { return !inWindow(one.value) || !allocation.holds(one.value, 0); });
  if (pointers.empty()) return std::nullopt;
  // The nearest below, or else the nearest above.
  const auto offsetFrom = [&](const Pointer& one) {
    return allocation.offsetOf(address) - allocation.offsetOf(one.value);
  };
  const Pointer& best = *std::ranges::min_element(
      pointers, {}, [&](const Pointer& one) { return std::pair{offsetFrom(one) < 0, std::abs(offsetFrom(one))}; });
  const Layout array{.element = best.target, .form = Form::Array};
  Name name = descend(best.name, &array, offsetFrom(best), size);
  const auto twin =
      std::ranges::find_if(pointers, [&](const Pointer& one) { return &one != &best && one.value == best.value; });
  if (twin != pointers.end())
    name.note = fmt::format("in this launch, `{}` and `{}` are the same pointer", best.name, twin->name);
  return name;
}

}  // namespace heddle
