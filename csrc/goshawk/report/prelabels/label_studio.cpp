#include "goshawk/report/prelabels/label_studio.h"

#include <nlohmann/json.hpp>
#include "goshawk/base/program.h"
#include "goshawk/report/html.h"

namespace goshawk {
namespace {

using Json = nlohmann::ordered_json;

std::string url_of(const std::string& path) {
  std::string url = "/data/local-files/?d=";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain =
        byte < 128 && (std::isalnum(byte) != 0 ||
                       std::string_view("/-._~").find(letter) != std::string_view::npos);
    url += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return url;
}

class TaskResults {
 public:
  explicit TaskResults(const Image& image) : image_(&image) {}

  void add(const Object& object, const Category& category) {
    const std::string id = std::to_string(all.size() + 1);
    Json value;
    const auto* polygons = std::get_if<Polygons>(&object.segmentation);
    if (polygons != nullptr) {
      const std::vector<double>& points = polygons->front();
      for (size_t i = 0; i < points.size(); i += 2)
        value["points"].push_back({across(points[i]), down(points[i + 1])});
    } else {
      const Rect& box = object.box;
      value = {{"x", across(box.x)},
               {"y", down(box.y)},
               {"width", across(box.width)},
               {"height", down(box.height)},
               {"rotation", 0}};
    }
    (polygons != nullptr ? add_region("polygon", "polygonlabels", category.name, value)
                         : add_region("label", "rectanglelabels", category.name, value))["score"] =
        object.score.value_or(1);
    for (size_t i = 0; i < object.keypoints.size(); i += 3) {
      if (object.keypoints[i + 2] == 0) continue;
      add_region("keypoint", "keypointlabels", category.skeleton.keypoints[i / 3],
                 {{"x", across(object.keypoints[i])},
                  {"y", down(object.keypoints[i + 1])},
                  {"width", 0.5}})["parentID"] = id;
    }
  }

  Json all = Json::array();

 private:
  static double percent(double pixels, int side) {
    return std::min(std::round(1e6 * pixels / side) / 1e4, 100.0);
  }
  double across(double pixels) const { return percent(pixels, image_->width); }
  double down(double pixels) const { return percent(pixels, image_->height); }

  Json& add_region(const char* tag, const char* type, const std::string& label, Json value) {
    value[type] = {label};
    all.push_back({{"id", std::to_string(all.size() + 1)},
                   {"from_name", tag},
                   {"to_name", "image"},
                   {"type", type},
                   {"original_width", image_->width},
                   {"original_height", image_->height},
                   {"image_rotation", 0},
                   {"value", value}});
    return all.back();
  }

  const Image* image_;
};

}  // namespace

std::string label_studio_tasks(const Dataset& dataset, const std::string& folder) {
  std::string text;
  for (const Image& image : dataset.images) {
    TaskResults results(image);
    double sum = 0;
    for (const Object& object : image.objects) {
      results.add(object, dataset.categories[object.category]);
      sum += object.score.value_or(1);
    }
    const Json prediction = {
        {"model_version", "goshawk " + version()},
        {"score", sum / std::max(static_cast<double>(image.objects.size()), 1.0)},
        {"result", results.all}};
    const Json task = {{"data", {{"image", url_of(folder + '/' + image.file)}}},
                       {"predictions", Json::array({prediction})}};
    text +=
        (text.empty() ? "\n" : ",\n") + task.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return '[' + text + "\n]\n";
}

std::string label_studio_interface(const Dataset& dataset) {
  const auto label = [](const std::string& name) {
    return Html("    <Label value=\"{}\"/>\n", name);
  };
  const auto tag = [](const char* type, const char* name, const Html& labels) {
    return Html("  <{0} name=\"{1}\" toName=\"image\">\n{2}  </{0}>\n", type, name, labels);
  };
  Html classes;
  Html keypoints;
  std::set<std::string> seen;
  for (const Category& category : dataset.categories) {
    classes += label(category.name);
    for (const std::string& name : category.skeleton.keypoints) {
      if (seen.insert(name).second) keypoints += label(name);
    }
  }
  Html tags = tag("RectangleLabels", "label", classes);
  if (std::ranges::any_of(dataset.images, [](const Image& image) {
        return std::ranges::any_of(image.objects, &Object::has_mask);
      }))
    tags += tag("PolygonLabels", "polygon", classes);
  if (!seen.empty()) tags += tag("KeyPointLabels", "keypoint", keypoints);
  return Html("<View>\n  <Image name=\"image\" value=\"$image\" zoom=\"true\"/>\n{}</View>\n", tags)
      .text();
}

}  // namespace goshawk
