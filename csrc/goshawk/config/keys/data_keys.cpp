// The keys of the data sets, and of how their images reach the network.

#include "goshawk/config/keys/keys.h"

namespace goshawk::config {
namespace {

void declare_colour_jitter(const Section& input, ColourJitterOptions& o) {
  input
      .add("BRIGHTNESS", &o.brightness, "0.0",
           "In training, brightness is multiplied by a random factor within this of 1")
      .at_least(0);
  input.add("CONTRAST", &o.contrast, "0.0", "The same for contrast").at_least(0);
  input.add("SATURATION", &o.saturation, "0.0", "The same for saturation").at_least(0);
  input.add("HUE", &o.hue, "0.0", "Hues shift by up to this fraction of the colour circle")
      .between(0, 0.5);
}

void declare_input(const Section& input, InputOptions& o) {
  input
      .add("MIN_SIZE_TRAIN", &o.train_short_sides, "(800,)",
           "Short side in training; one entry is drawn per image")
      .between(1, kMaxSide)
      .not_empty()
      .travels(Travel::kWithModel);
  input.add("MAX_SIZE_TRAIN", &o.train_long_side, "1333", "Limit of the long side in training")
      .at_least(1)
      .travels(Travel::kWithModel);
  input.add("MIN_SIZE_TEST", &o.test_short_side, "800", "Short side in testing")
      .between(1, kMaxSide)
      .travels(Travel::kWithModel)
      .for_inference();
  input.add("MAX_SIZE_TEST", &o.test_long_side, "1333", "Limit of the long side in testing")
      .at_least(1)
      .travels(Travel::kWithModel)
      .for_inference();
  input
      .add(
          "RESIZE", &o.resize_rule, "short_side",
          "`short_side` keeps an image's proportions, and so does `transformers`, with that library's rounding. `square` stretches it to MIN_SIZE by MIN_SIZE, with one size for each training batch")
      .one_of({"short_side", "transformers", "square"})
      .travels(Travel::kWithModel)
      .for_inference();
  input
      .add("HORIZONTAL_FLIP_PROB_TRAIN", &o.flip_probability, "0.5",
           "Chance that a training image is mirrored")
      .between(0, 1);
  input
      .add("VERTICAL_FLIP_PROB_TRAIN", &o.vertical_flip_probability, "0.0",
           "Chance that it is flipped upside down")
      .between(0, 1);
  input
      .add(
          "SCALE_JITTER", &o.scale_jitter, "()",
          "Least and greatest random factor on a training image's size, as (0.1, 2.0); an image that grows is cropped to its usual size. With label maps, the factor is on its own size")
      .between(0.01, 100);
  declare_colour_jitter(input, o.colour);
  input.add("TO_BGR255", &o.pixels.bgr255, "True", "Pixels are BGR in 0..255, not RGB in 0..1")
      .travels(Travel::kAlways);
  input
      .add("PIXEL_MEAN", &o.pixels.mean, "(102.9801, 115.9465, 122.7717)",
           "Subtracted from each channel, in that order and range")
      .of_length(3)
      .travels(Travel::kAlways);
  input.add("PIXEL_STD", &o.pixels.deviation, "(1.0, 1.0, 1.0)", "Divides each channel")
      .above(0)
      .of_length(3)
      .travels(Travel::kAlways);
  input
      .add("MIN_CROP_TRAIN", &o.least_crop, "1.0",
           "Least fraction of each side that a random crop keeps, before resizing; 1 never crops")
      .above(0)
      .at_most(1);
  input
      .add(
          "SQUARE_CROP_PROB_TRAIN", &o.square_crop_probability, "0.0",
          "Chance that a training image is cropped to a square of 64% to 100% of its short side, before resizing")
      .between(0, 1);
  input
      .add(
          "MAX_CROP_TRAIN", &o.largest_crop, "()",
          "A short and a long side. After resizing, a larger training image is cropped to them, mostly around an object")
      .between(32, kMaxSide)
      .travels(Travel::kWithModel);
  input
      .add(
          "MOSAIC_PROB", &o.mosaic_probability, "0",
          "The chance that a training image is made of parts of four. The last 15% of a run has no mosaics")
      .between(0, 1);
  input
      .add(
          "TILE_SIZE", &o.tile_side, "0",
          "If above 0, a detector trains on slices of this side, in an image's own pixels, and predicts in such tiles. Each is resized like a whole image")
      .between(0, kMaxSide)
      .travels(Travel::kWithModel)
      .for_inference();
  input
      .add(
          "PIXEL_RANGE", &o.pixel_range, "()",
          "The values of black and white in images of more than 8 bits; by default the whole range of an integer type, and 0 to 1 for floats")
      .travels(Travel::kWithModel);
  input
      .add(
          "PAD_TO_SHAPES", &o.padded_shapes, "auto",
          "Pad each training batch to the smallest of these (height, width) that holds it, if any does. `auto` works out a few from the data on a GPU, and is `()` on a CPU")
      .or_auto(&o.padded_shapes_are_auto)
      .between(32, 32768);
}

void declare_datasets(const Section& datasets, DatasetOptions& o) {
  datasets
      .add("TRAIN", &o.train, "()", "Catalog names or paths of the training sets, which are joined")
      .paths();
  datasets
      .add("TEST", &o.test, "()",
           "Catalog names or paths of the validation sets, each scored alone")
      .paths();
  datasets
      .add(
          "VAL_FRACTION", &o.held_out_fraction, "0",
          "If TEST is empty, validate on the validation split that TRAIN's export has, or else hold out this fraction of its images; 0 does neither")
      .between(0, 0.5);
  datasets.add("CLASSES", &o.classes, "()",
               "Names, or the training sets' ids, of the categories to keep; empty keeps all");
  datasets.add("CLASS_MAP", &o.class_map, "{}",
               "For a category, its new name, `drop` or `ignore`; `*` matches the rest");
  datasets
      .add(
          "CROWDS", &o.crowds, "background",
          "What training takes crowd regions and VOC's difficult objects for; `object` clears the flag in scoring too")
      .one_of({"background", "ignore", "object"});
  datasets
      .add("BAD_BOXES", &o.bad_boxes, "drop",
           "What to do about a box that is empty or outside its image")
      .one_of({"drop", "refuse"});
  datasets.add(
      "CHECK_BOX_CONVENTION", &o.check_box_convention, "True",
      "Refuse a file whose boxes look like those of another format, or miss its keypoints");
  datasets.add("DROP_EMPTY_IMAGES", &o.drop_empty_images, "False",
               "Leave training images without objects out, and do not train on them as background");
  datasets
      .add(
          "EXIF", &o.exif, "auto",
          "Whether images are rotated as their EXIF tag says, for all data sets or by name; `auto` goes by the stated sizes, the boxes and the labelling tool, and refuses a set where none of them tells")
      .one_of({"auto", "apply", "ignore"});
  datasets
      .add("MAX_UNREADABLE", &o.max_unreadable, "20",
           "Images of a data set that may fail to decode before the run stops")
      .at_least(0);
  datasets.add(
      "KEYPOINT_FLIP_PAIRS", &o.flip_pairs, "{}",
      "For a keypoint, by its name or its number from 1, the one that it becomes in a mirror; empty goes by the data");
  datasets
      .add("KEYPOINT_SIGMAS", &o.keypoint_sigmas, "()",
           "The tolerance of each keypoint in OKS, or one for all; empty goes by the data")
      .above(0)
      .for_inference();
}

void declare_loader(const Section& loader, LoaderOptions& o) {
  loader.add("NUM_WORKERS", &o.workers, "4", "Threads that prepare batches; never changes a result")
      .between(0, 256);
  loader
      .add("SIZE_DIVISIBILITY", &o.size_divisibility, "0",
           "Pad images to a multiple of this, and of what the FPN needs")
      .between(0, 1024)
      .travels(Travel::kWithModel);
  loader.add("ASPECT_RATIO_GROUPING", &o.group_by_aspect_ratio, "True",
             "Batch wide images with wide ones, to save padding");
  loader
      .add(
          "REPEAT_THRESHOLD", &o.repeat_threshold, "0",
          "A class in a fraction f of the images, below this t, has them shown √(t / f) times an epoch")
      .between(0, 1);
}

void declare_label_maps(const Section& root, Config& config) {
  (root / "INPUT")
      .add("CROP_SIZE", &config.input.crop_size, "(640, 640)",
           "Height and width of a training crop, for label maps")
      .between(32, kMaxSide)
      .of_length(2);

  const Section datasets = root / "DATASETS";
  datasets
      .add(
          "PIXEL_CLASSES", &config.datasets.pixel_classes, "auto",
          "What the values of label images stand for: coco-stuff, cityscapes, ade20k, a file of names, or a number of classes from 0. auto takes the classes.txt beside the list, or else the values that are found")
      .name_or_file();
  datasets
      .add("IGNORE_VALUES", &config.datasets.ignored_values, "(255,)",
           "Values of label images that are neither trained on nor scored")
      .between(0, 65535);
}

}  // namespace

void declare_data_keys(const Section& root, Config& config) {
  declare_input(root / "INPUT", config.input);
  declare_datasets(root / "DATASETS", config.datasets);
  declare_loader(root / "DATALOADER", config.loader);
  declare_label_maps(root, config);
}

}  // namespace goshawk::config
