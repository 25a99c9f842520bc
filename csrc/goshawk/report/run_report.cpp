#include "goshawk/report/run_report.h"

#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/report/page.h"
#include "goshawk/report/training_section.h"

namespace goshawk {

void RunReport::write(const std::string& metrics,
                      std::span<const ValidationRecord> validations) const {
  const fs::path name = folder_->writable_name(name_);
  const fs::path path = folder_->path() / name;
  Html facts;
  for (const auto& [fact, value] : facts_) facts += Html("<dt>{}</dt><dd>{}</dd>", fact, value);
  Html page("<title>{0}</title><h1>{0}</h1><dl>{1}<dt>Goshawk</dt><dd>{2}</dd></dl>{3}",
            fs::weakly_canonical(fs::absolute(path)).parent_path().filename().string(), facts,
            version(), training_section(metrics));
  for (const ValidationRecord& record : validations)
    page += Html("<h2>Validation on {}</h2>{}", record.dataset, section_(record));
  try {
    folder_->write(name, whole_page(page));
    log::info("The report is {}", path.string());
  } catch (const std::runtime_error& error) {
    log::warn("The report is not saved: {}", error.what());
  }
}

}  // namespace goshawk
