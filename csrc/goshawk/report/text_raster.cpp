#include "goshawk/report/text_raster.h"

#include <fontconfig/fontconfig.h>
#include <raqm.h>
#include <simdutf.h>
#include <mutex>
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk {

// DejaVu Sans, so that a machine needs no font.
asm(".pushsection .rodata\n"
    "goshawk_font_start: .incbin \"" GOSHAWK_FONT
    "\"\n"
    "goshawk_font_end:\n"
    ".popsection");

extern "C" const FT_Byte goshawk_font_start[];  // NOLINT(*-avoid-c-arrays)
extern "C" const FT_Byte goshawk_font_end[];    // NOLINT(*-avoid-c-arrays)

namespace {

/// Fontconfig's own settings lie where it was installed, which a wheel does not have.
constexpr const char* kFontFolders = R"(<fontconfig>
<dir>/usr/share/fonts</dir><dir>/usr/local/share/fonts</dir><dir prefix="xdg">fonts</dir><dir>~/.fonts</dir>
<cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>)";

template <auto kFree>
struct Freed {
  void operator()(auto* resource) const { kFree(resource); }
};

class Fonts {
 public:
  Fonts() {
    FT_Library library = nullptr;
    FT_Init_FreeType(&library);
    library_.reset(library);
    if (FT_New_Memory_Face(library, goshawk_font_start, goshawk_font_end - goshawk_font_start, 0,
                           &built_in_) != 0)
      throw std::runtime_error("FreeType cannot read the built-in font");
  }

  /// One that has the character, or null. A run of text keeps its `previous` font if it can.
  FT_Face face_for(char32_t letter, FT_Face previous) {
    for (FT_Face face : {previous, built_in_}) {
      if (face != nullptr && FT_Get_Char_Index(face, letter) != 0) return face;
    }
    const auto [entry, is_new] = by_letter_.try_emplace(letter);
    if (is_new) entry->second = search(letter);
    if (entry->second == nullptr && !std::exchange(has_warned_, true))
      log::warn(
          "No font here has U+{:04X}, so such characters are drawn as their numbers. Install one, such as Noto.",
          static_cast<uint32_t>(letter));
    return entry->second;
  }

  FT_Face built_in() const { return built_in_; }

 private:
  FT_Face search(char32_t letter) {
    if (!config_) {
      config_.reset(FcConfigCreate());
      FcConfigParseAndLoadFromMemory(config_.get(), reinterpret_cast<const FcChar8*>(kFontFolders),
                                     FcFalse);
      FcConfigBuildFonts(config_.get());
    }
    const std::unique_ptr<FcCharSet, Freed<FcCharSetDestroy>> letters(FcCharSetCreate());
    FcCharSetAddChar(letters.get(), letter);
    const std::unique_ptr<FcPattern, Freed<FcPatternDestroy>> wanted(FcPatternCreate());
    FcPatternAddCharSet(wanted.get(), FC_CHARSET, letters.get());
    FcPatternAddBool(wanted.get(), FC_OUTLINE, FcTrue);
    FcDefaultSubstitute(wanted.get());
    FcResult result{};
    const std::unique_ptr<FcPattern, Freed<FcPatternDestroy>> found(
        FcFontMatch(config_.get(), wanted.get(), &result));
    FcChar8* file = nullptr;
    int index = 0;
    if (!found || FcPatternGetString(found.get(), FC_FILE, 0, &file) != FcResultMatch)
      return nullptr;
    FcPatternGetInteger(found.get(), FC_INDEX, 0, &index);
    const char* const path = reinterpret_cast<const char*>(file);
    FT_Face& face = by_file_[{path, index}];
    if (face == nullptr && FT_New_Face(library_.get(), path, index, &face) != 0) return nullptr;
    return FT_IS_SCALABLE(face) && FT_Get_Char_Index(face, letter) != 0 ? face : nullptr;
  }

  std::unique_ptr<FT_LibraryRec_, Freed<FT_Done_FreeType>> library_;  // which frees its faces
  std::unique_ptr<FcConfig, Freed<FcConfigDestroy>> config_;
  FT_Face built_in_ = nullptr;
  std::map<std::pair<std::string, int>, FT_Face> by_file_;
  std::map<char32_t, FT_Face> by_letter_;
  bool has_warned_ = false;
};

using Layout = std::unique_ptr<raqm_t, Freed<raqm_destroy>>;

/// Shapes the text, and orders what runs from right to left.
Layout lay_out(const std::string& text, int size, Fonts& fonts) {
  std::u32string wanted(text.size(), 0);
  wanted.resize(simdutf::convert_utf8_to_utf32(text.data(), text.size(), wanted.data()));
  std::vector<uint32_t> letters;
  std::vector<FT_Face> faces;
  for (const char32_t letter : wanted) {
    if (FT_Face face = fonts.face_for(letter, faces.empty() ? nullptr : faces.back())) {
      letters.push_back(letter);
      faces.push_back(face);
      continue;
    }
    for (const char digit : fmt::format("[{:04X}]", static_cast<uint32_t>(letter)))
      letters.push_back(digit);
    faces.resize(letters.size(), fonts.built_in());
  }
  Layout layout(raqm_create());
  raqm_set_text(layout.get(), letters.data(), letters.size());
  for (size_t i = 0; FT_Face face : faces) {
    FT_Set_Pixel_Sizes(face, 0, size);
    raqm_set_freetype_face_range(layout.get(), face, i++, 1);
  }
  raqm_layout(layout.get());
  return layout;
}

}  // namespace

cv::Mat1b rasterize_text(const std::string& text, int size) {
  constexpr int kUnit = 64;  // FreeType's fraction of a pixel
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static Fonts fonts;
  const Layout layout = lay_out(printable(text), size, fonts);
  size_t count = 0;
  const raqm_glyph_t* const first = raqm_get_glyphs(layout.get(), &count);
  const std::span glyphs(first, count);
  int width = 0;
  for (const raqm_glyph_t& glyph : glyphs) width += glyph.x_advance;
  cv::Mat1b coverage(cv::Size(width / kUnit + 1, size * 4 / 3), 0);
  for (int pen = 0; const raqm_glyph_t& glyph : glyphs) {
    const int x = (std::exchange(pen, pen + glyph.x_advance) + glyph.x_offset) / kUnit;
    if (FT_Load_Glyph(glyph.ftface, glyph.index,
                      FT_LOAD_RENDER | FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT) != 0)
      continue;
    const FT_GlyphSlotRec& slot = *glyph.ftface->glyph;
    const cv::Rect place(x + slot.bitmap_left, size - glyph.y_offset / kUnit - slot.bitmap_top,
                         static_cast<int>(slot.bitmap.width), static_cast<int>(slot.bitmap.rows));
    const cv::Rect shown = place & cv::Rect({}, coverage.size());
    if (shown.empty()) continue;
    const cv::Mat1b bitmap(place.height, place.width, slot.bitmap.buffer, slot.bitmap.pitch);
    coverage(shown) += bitmap(shown - place.tl());
  }
  return coverage;
}

}  // namespace goshawk
