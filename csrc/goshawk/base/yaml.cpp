#include "goshawk/base/yaml.h"

#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <sstream>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr int kMaxDepth = 16;
constexpr int kMaxValues = 100'000;
constexpr size_t kMaxExpandedBytes = 4 * kMebibyte;

struct Budget {
  const fs::path& file;
  int values = 0;
  size_t bytes = 0;

  void spend(const YAML::Node& node, int depth) {
    bytes += node.Scalar().size();
    if (depth > kMaxDepth || ++values > kMaxValues || bytes > kMaxExpandedBytes) {
      throw InputError(
          "{}: with its aliases expanded, a YAML file may nest {} deep and hold {} values and 4 MiB, and this one goes past that.",
          cite(file, node.Mark()), kMaxDepth, kMaxValues);
    }
    if (utf8_prefix(node.Scalar()) < node.Scalar().size()) {
      throw InputError("{}: the text is not UTF-8.\nSave the file again in that encoding.",
                       cite(file, node.Mark()));
    }
    for (const auto& child : node) {
      if (node.IsMap()) spend(child.first, depth + 1);
      spend(node.IsMap() ? child.second : static_cast<const YAML::Node&>(child), depth + 1);
    }
  }
};

/// Takes the parser's events and keeps none.
struct Sink final : YAML::EventHandler {
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;
  Mark start;

  void OnDocumentStart(const Mark& mark) override { start = mark; }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& /*mark*/, Anchor /*anchor*/) override {}
  void OnAlias(const Mark& /*mark*/, Anchor /*anchor*/) override {}
  void OnScalar(const Mark& /*mark*/, const std::string& /*tag*/, Anchor /*anchor*/,
                const std::string& /*value*/) override {}
  void OnSequenceStart(const Mark& /*mark*/, const std::string& /*tag*/, Anchor /*anchor*/,
                       Style /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark& /*mark*/, const std::string& /*tag*/, Anchor /*anchor*/,
                  Style /*style*/) override {}
  void OnMapEnd() override {}
};

/// At a stray comma yaml-cpp 0.8 stops moving, and makes empty documents until the memory is full.
void require_progress(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Sink sink;
  for (int position = -1; parser.HandleNextDocument(sink); position = sink.start.pos) {
    if (sink.start.pos == position) throw YAML::ParserException(sink.start, "stray punctuation");
  }
}

std::string with_line_feeds(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

}  // namespace

std::vector<YAML::Node> read_yaml(const fs::path& file) {
  const std::string text = with_line_feeds(read_text(file, kMebibyte));
  std::vector<YAML::Node> documents;
  try {
    require_progress(text);
    Budget budget{.file = file};
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (document.IsNull()) continue;
      if (!document.IsMap()) {
        throw InputError("{}: expected lines of KEY: VALUE.\nIs this the right file?",
                         cite(file, document.Mark()));
      }
      budget.spend(document, 0);
      documents.push_back(document);
    }
  } catch (const YAML::Exception& error) {
    throw InputError(
        "{}: this is not valid YAML: {}.\nCheck the brackets and quotes, and indent with spaces.",
        cite(file, error.mark), error.msg);
  }
  return documents;
}

std::string cite(const fs::path& file, const YAML::Mark& mark) {
  return fmt::format("{}:{}", file.string(), std::max(mark.line, 0) + 1);
}

}  // namespace goshawk
