#include "base/project_file.h"

#include <fmt/format.h>
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>

#include "base/programs.h"
#include "base/refusal.h"

namespace heddle {
namespace {

constexpr int kProjectVersion = 1;

std::string placeOf(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

std::string wordOf(const toml::node& value) {
  if (const auto* text = value.as_string()) return text->get();
  if (const auto* truth = value.as_boolean()) return fmt::format("{}", truth->get());
  if (const auto* whole = value.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = value.as_floating_point()) return fmt::format("{}", real->get());
  throw BadInput(placeOf(value.source()) + ": a value must be text, a number, true or false, or a list of those");
}

Setting settingOf(std::string_view table, std::string_view key, const toml::node& value) {
  Setting setting{std::string(table), std::string(key), {}, placeOf(value.source())};
  if (const toml::array* list = value.as_array()) {
    std::ranges::transform(*list, std::back_inserter(setting.values), wordOf);
  } else {
    setting.values = {wordOf(value)};
  }
  return setting;
}

}  // namespace

std::vector<Setting> readProjectFile(const std::filesystem::path& path) try {
  std::vector<Setting> settings;
  for (const toml::table all = toml::parse(readFile(path), path.string()); const auto& [key, value] : all) {
    if (const toml::table* table = value.as_table()) {
      for (const auto& [inner, its] : *table) settings.push_back(settingOf(key, inner, its));
    } else if (key != "version") {
      settings.insert(settings.begin(), settingOf("", key, value));
    } else if (value.value_exact<std::int64_t>() != kProjectVersion) {
      throw BadInput(placeOf(value.source()) + ": this heddle reads only version 1");
    }
  }
  return settings;
} catch (const toml::parse_error& error) {
  throw BadInput(fmt::format("{}: {}", placeOf(error.source()), error.description()));
}

}  // namespace heddle
