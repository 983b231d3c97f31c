// heddle.toml, which holds a project's options. docs/adopting.md gives the format.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

namespace heddle {

struct Setting {
  std::string table;  // empty at the top of the file
  std::string key;
  std::vector<std::string> values;  // as on a command line
  std::string place;                // the file and the line
};

// Those at the top come first. Throws BadInput, naming the line.
std::vector<Setting> readProjectFile(const std::filesystem::path& path);

}  // namespace heddle
