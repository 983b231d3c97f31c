#include "fix/project.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "base/refusal.h"
#include "base/source.h"
#include "base/words.h"

namespace heddle::fix {
namespace {

namespace fs = std::filesystem;

class InFolder {
 public:
  explicit InFolder(const std::string& folder) {
    std::error_code error;
    fs::current_path(folder, error);
    if (error)
      throw BadInput(fmt::format("cannot enter '{}', where the program was built: {}", folder, error.message()));
  }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() {
    std::error_code ignored;
    fs::current_path(before_, ignored);
  }

 private:
  const fs::path before_ = fs::current_path();
};

std::string wholePath(const Recipe& recipe, const std::string& file) { return wholePathOf({file, recipe.directory}); }

// With the words of each response file in its place.
Words expanded(const Words& words) {
  Words all;
  for (const std::string& word : words)
    all += word.starts_with('@') ? splitWords(readFile(word.substr(1))) : Words{word};
  return all;
}

}  // namespace

Project::Project(const Build& build) : given_(build) {
  Product& program = products_.emplace_back(Product{.name = "program"});
  for (const std::string& input : build.inputs) {
    if (isSource(input)) program.sources.push_back({{.source = input}});
  }
  create_directory(folder_);
}

Project::Project(const std::string& program) {
  addProduct(fs::absolute(program), fs::path(program).filename());
  if (products_.empty())
    throw BadInput(
        fmt::format("'{}' does not say how it was linked. Name a FILE.cu, or a program that heddle cc or "
                    "heddle's CMake has linked, and that is not stripped",
                    program));
  const std::string list = scratch_.file(".txt");
  await(spawn({"sh", "-c", R"(ldd -- "$0" >&2)", products_.front().built}, list));
  for (const std::string& line : readLines(list).value_or(Words())) {
    const std::size_t arrow = line.find(" => /");
    if (arrow != std::string::npos)
      addProduct(line.substr(arrow + 4, line.rfind(" (") - arrow - 4), line.substr(1, arrow - 1));
  }
  create_directory(folder_);
  putFirst("LD_LIBRARY_PATH", folder_);
}

void Project::addProduct(const std::string& path, const std::string& name) {
  Product product{path, name};
  for (Recipe& recipe : Recipe::allIn(readFile(path))) {
    if (recipe.source.empty()) {
      product.link = std::move(recipe);
    } else {
      product.sources.push_back({std::move(recipe)});
    }
  }
  if (!product.link.words.empty()) products_.push_back(std::move(product));
}

Build Project::buildOf(const Recipe& recipe) const {
  Build build = given_ ? *given_ : parseNvccFlags(recipe.words);
  build.dependencies.clear();
  build.run = false;
  return build;
}

Words Project::hostFlagsOf(const Recipe& recipe) {
  Words flags;
  const Words words = expanded(recipe.words);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "-o" || words[i] == "-MF" || words[i] == "-MT" || words[i] == "-MQ") {
      ++i;
    } else if (words[i] != "-MD" && words[i] != "-MMD" && !words[i].starts_with("-Wl,--dependency-file")) {
      flags.push_back(words[i]);
    }
  }
  return flags;
}

bool Project::runForHost(const Words& words) {
  return await(spawn(Words{installation() / "bin/heddle", "cc"} + words, scratch_.file(".txt"))) == 0;
}

bool Project::reads(Source& source, const std::string& file) {
  const Recipe& recipe = source.recipe;
  if (wholePath(recipe, recipe.source) == file) return true;
  const auto isIt = [&](const Source& other) { return wholePath(other.recipe, other.recipe.source) == file; };
  if (std::ranges::any_of(products_, [&](const Product& one) { return std::ranges::any_of(one.sources, isIt); }))
    return false;
  if (!source.reads) {
    const InFolder inside(recipe.directory);
    const std::string rule = scratch_.file(".d");
    if (recipe.isForHost) {
      await(spawn(hostFlagsOf(recipe) + Words{"-M", "-o", rule}, "/dev/null"));
    } else {
      Build build = buildOf(recipe);
      std::tie(build.goal, build.inputs, build.output, build.dependencies) =
          std::tuple(Build::Goal::Dependencies, Words{recipe.source}, rule, Words{"-M"});
      compile(build);
    }
    source.reads.emplace();
    // A rule quotes a space as a shell does.
    for (std::string line : readLines(rule).value_or(Words())) {
      if (line.ends_with('\\')) line.pop_back();
      for (const std::string& word : splitWords(line)) source.reads->insert(wholePath(recipe, word));
    }
  }
  return source.reads->contains(file);
}

bool Project::compileInto(const std::string& object, Source& source, const Texts& texts) {
  const Recipe& recipe = source.recipe;
  const InFolder inside(recipe.directory);
  const std::string listed = texts.empty() ? scratch_.file(".txt") : "";
  bool succeeded = false;
  if (recipe.isForHost) {
    Words command = Words{"--compile-with"} + hostFlagsOf(recipe) + Words{"-o", object} + standInsFor(texts, scratch_);
    if (texts.empty())
      command += {"-fplugin=" + privateFile("front-end.so").string(), "-fplugin-arg-heddle-statements=" + listed};
    succeeded = runForHost(command);
  } else {
    Build build = buildOf(recipe);
    std::tie(build.goal, build.inputs, build.output) = std::tuple(Build::Goal::Objects, Words{recipe.source}, object);
    std::tie(build.texts, build.statements, build.isQuiet) = std::tuple(texts, listed, !texts.empty());
    succeeded = compile(build);
  }
  if (succeeded && texts.empty()) {
    statements_.add(readFile(listed));
    source.plain = object;
  }
  return succeeded;
}

// A new object takes the place of the old, or else comes before the archive that holds that.
bool Project::link(Product& product, const std::map<const Source*, std::string>& objects, const std::string& output) {
  const Recipe& recipe = product.link;
  const InFolder inside(recipe.directory);
  Build build = recipe.isForHost ? Build() : buildOf(recipe);
  Words words = recipe.isForHost ? hostFlagsOf(recipe) : build.inputs;
  for (Source& source : product.sources) {
    const Recipe& own = source.recipe;
    const std::string old = wholePath(own, own.object.empty() ? own.source : own.object);
    const auto named =
        std::ranges::find_if(words, [&](const std::string& word) { return wholePath(recipe, word) == old; });
    if (const auto made = objects.find(&source); made != objects.end()) {
      const auto flags = std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); });
      named != words.end() ? void(*named = made->second)
                           : void(words.insert(recipe.isForHost ? flags : words.begin(), made->second));
    } else if (named != words.end() && own.object.empty()) {
      if (source.plain.empty() && !compileInto(scratch_.file(".o"), source, {})) return false;
      *named = source.plain;
    }
  }
  if (recipe.isForHost) return runForHost(Words{"--link-with"} + words + Words{"-o", output});
  std::tie(build.inputs, build.output) = std::tie(words, output);
  return compile(build);
}

std::optional<std::string> Project::build(const Texts& texts) {
  std::string program;
  for (Product& product : products_) {
    std::map<const Source*, std::string> objects;
    for (Source& source : product.sources) {
      if (std::ranges::any_of(texts, [&](const auto& text) { return reads(source, text.first); }) &&
          !compileInto(objects[&source] = scratch_.file(".o"), source, texts))
        return std::nullopt;
    }
    const std::string output = folder_ / product.name;
    fs::remove(output);
    const bool isAsBuilt = objects.empty() && !product.built.empty();
    if (!isAsBuilt && !link(product, objects, output)) return std::nullopt;
    if (program.empty()) program = isAsBuilt ? product.built : output;
  }
  return program;
}

void Project::locate(SourceLine& place) const {
  for (const Product& product : products_) {
    for (const Source& source : product.sources) {
      const fs::path folder = folderWith(source.recipe.directory, place.file);
      if (!folder.empty()) return void(place.directory = folder);
    }
  }
}

const FileStatements& Project::statementsAt(const SourceLine& place) {
  const std::string file = wholePathOf(place);
  for (Product& product : products_) {
    for (Source& source : product.sources) {
      if (!statements_.of(place).byLine.empty() || !source.plain.empty() || !reads(source, file)) continue;
      if (!product.built.empty() && fs::last_write_time(file) > fs::last_write_time(product.built))
        throw BadInput(fmt::format("'{}' has changed since '{}' was built: build it again", file, product.name));
      compileInto(scratch_.file(".o"), source, {});
    }
  }
  return statements_.of(place);
}

}  // namespace heddle::fix
