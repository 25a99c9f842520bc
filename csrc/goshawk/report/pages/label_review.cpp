#include "goshawk/report/pages/label_review.h"

#include <opencv2/imgproc.hpp>

namespace goshawk {
namespace {

const std::string& name_in(const RankedMistake& ranked, int category) {
  return ranked.dataset->categories[category].name;
}

const Object* label_of(const RankedMistake& ranked) {
  const std::optional<int>& index = ranked.mistake.object;
  return index ? &ranked.image->objects[*index] : nullptr;
}

cv::Rect2d frame_of(const Rect& box) {
  return {box.x, box.y, box.width, box.height};
}

void add_box(Csv& table, const Rect& box) {
  for (const double value : {box.x, box.y, box.width, box.height}) table.number(value, 1);
}

Html card(const cv::Mat& picture, const Html& caption, const std::filesystem::path& file) {
  return Html(
      R"(<figure>{}<figcaption>{}<span class="note" title="{}">{}</span></figcaption></figure>)",
      embedded_picture(picture, file.filename()), caption, file.string(), file.filename().string());
}

}  // namespace

cv::Mat draw_mistake(const cv::Mat& pixels, const RankedMistake& ranked) {
  constexpr double kSide = 320;
  const Object* const label = label_of(ranked);
  const cv::Rect2d found = frame_of(ranked.mistake.detection.bounds());
  const cv::Rect2d both = label != nullptr ? found | frame_of(label->box) : found;
  const double side = std::max(2.2 * std::max(both.width, both.height), 64.0);
  const double zoom = kSide / side;
  const cv::Point2d origin = (both.tl() + both.br()) / 2 - cv::Point2d(side, side) / 2;
  const auto placed = [&](const cv::Rect2d& box) {
    return cv::Rect(cv::Rect2d((box.tl() - origin) * zoom, (box.br() - origin) * zoom));
  };
  cv::Mat picture(kSide, kSide, CV_8UC3, cv::Scalar::all(32));
  const cv::Rect window =
      cv::Rect(cv::Rect2d(origin, cv::Size2d(side, side))) & cv::Rect({}, pixels.size());
  if (const cv::Rect place = placed(window) & cv::Rect({}, picture.size());
      !place.empty() && !window.empty())
    cv::resize(pixels(window), picture(place), place.size(), 0, 0,
               zoom < 1 ? cv::INTER_AREA : cv::INTER_CUBIC);
  for (const Object& object : ranked.image->objects)
    cv::rectangle(picture, placed(frame_of(object.box)), cv::Scalar::all(255), 1);
  if (label != nullptr) cv::rectangle(picture, placed(frame_of(label->box)), {178, 114, 0}, 4);
  cv::rectangle(picture, placed(found), {0, 159, 255}, 2);
  return picture;
}

Csv mistakes_table(std::span<const RankedMistake> mistakes) {
  Csv table;
  for (const char* name :
       {"rank", "file", "set", "kind", "doubt", "annotation", "class", "x", "y", "width", "height",
        "model_class", "model_score", "model_x", "model_y", "model_width", "model_height"})
    table.text(name);
  table.end_row();
  for (double rank = 1; const RankedMistake& ranked : mistakes) {
    const LabelMistake& mistake = ranked.mistake;
    table.number(rank++)
        .text(ranked.image->file)
        .text(ranked.dataset->name)
        .text(name_of(mistake.kind))
        .number(mistake.doubt, 4);
    if (const Object* const label = label_of(ranked)) {
      add_box(table.text(label->id.text).text(name_in(ranked, label->category)), label->box);
    } else {
      for (int i = 0; i < 6; ++i) table.blank();
    }
    table.text(name_in(ranked, mistake.detection.category)).number(mistake.detection.score, 4);
    add_box(table, mistake.detection.bounds());
    table.end_row();
  }
  return table;
}

Html mistakes_page(std::span<const RankedMistake> mistakes) {
  Html cards;
  for (size_t rank = 1; const RankedMistake& ranked : mistakes) {
    if (ranked.picture.empty()) break;
    const LabelMistake& mistake = ranked.mistake;
    const Object* const label = label_of(ranked);
    const std::string& found = name_in(ranked, mistake.detection.category);
    const Html what = mistake.kind == LabelMistake::Kind::kWrongClass
                          ? Html("{}, or {}?", name_in(ranked, label->category), found)
                          : Html("{}", found);
    cards += card(ranked.picture,
                  Html("{}. {}: {} ({:.2f})", rank++, name_of(mistake.kind), what, mistake.doubt),
                  ranked.image->file);
  }
  return Html(
      R"(<title>Likely label mistakes</title><h1>Likely label mistakes</h1><p>The model doubts {} places, and the likeliest mistakes come first. The <b style="color:#0072b2">label in doubt</b> is blue, <b style="color:#e69f00">the model's box</b> is orange, and other labels are white. Often it is the model that is wrong. label_mistakes.csv has them all.</p><div class="cards">{}</div>)",
      mistakes.size(), cards);
}

Csv images_table(std::span<const RankedImage> images) {
  Csv table;
  table.text("rank").text("file").text("value").text("objects").end_row();
  for (double rank = 1; const RankedImage& image : images)
    table.number(rank++)
        .text(image.file.string())
        .number(image.value, 4)
        .number(static_cast<double>(image.objects))
        .end_row();
  return table;
}

Html images_page(std::span<const RankedImage> images) {
  Html cards;
  for (size_t rank = 1; const RankedImage& image : images) {
    if (image.picture.empty()) break;
    cards += card(image.picture, Html("{}. value {:.2f}", rank++, image.value), image.file);
  }
  return Html(
      R"(<title>Images to label</title><h1>Images to label</h1><p>Of {} images, these have the most objects that the model is unsure of, and rare classes count for more. to_label.csv has them all.</p><div class="cards">{}</div>)",
      images.size(), cards);
}

}  // namespace goshawk
