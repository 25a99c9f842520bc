#include "goshawk/report/run_summary.h"

#include <fmt/ranges.h>
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

/// As one word of a POSIX shell that is no option.
std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-./").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (text.starts_with('-')) return shell_word("./" + text);
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

std::string class_lines(const ValidationRecord& record) {
  constexpr size_t kMost = 20;
  std::vector<ClassScore> classes = record.scores.front().classes;
  std::erase_if(classes, [](const ClassScore& one) { return one.value < 0; });
  std::ranges::stable_sort(classes, std::greater(), &ClassScore::value);
  std::string text;
  if (classes.size() > kMost) {
    text = fmt::format("\n  the {} weakest of {} classes:", kMost, classes.size());
    classes.erase(classes.begin(), classes.end() - kMost);
  }
  for (const auto& [name, value] : classes) {
    text += fmt::format("\n  {:.3f} {}", value, excerpt(name));
    const auto own = std::ranges::find(record.classes, name, &Category::name);
    if (own != record.classes.end() && own->threshold)
      text += fmt::format(" (threshold {:.2f})", own->threshold.value_or(0));
  }
  return text;
}

}  // namespace

std::string score_summary(const ValidationRecord& record) {
  std::vector<std::string> figures;
  for (const Scores& scores : record.scores) {
    const std::vector<std::string> names = scores.names();
    std::string interval;
    if (figures.empty() && !record.resampled.empty()) {
      const auto [low, high] = interval_of(record.resampled);
      interval = fmt::format(" (95% interval {:.3f} to {:.3f})", low, high);
    }
    figures.push_back(fmt::format("{} {} {:.3f}{}, {} {:.3f}", name_of(scores.type), names[0],
                                  scores.stats[0], interval, names[1], scores.stats[1]));
  }
  std::string text = fmt::format("on {}: {}{}", excerpt(record.dataset), fmt::join(figures, "; "),
                                 class_lines(record));
  if (const std::vector<double>& stats = record.scores.front().stats; record.errors)
    text += '\n' + record.errors->advice(stats[0], stats[1]);
  return text;
}

std::string run_summary(const std::string& scores, const std::filesystem::path& folder,
                        const std::filesystem::path& report) {
  return fmt::format("Summary\n{}folder: {}\nreport: {}\nto predict: predict_net --ckpt {} IMAGES",
                     scores.empty() ? "" : scores + '\n', folder.string(), report.string(),
                     shell_word(folder));
}

}  // namespace goshawk
