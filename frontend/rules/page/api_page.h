#ifndef SPOREPORT_FRONTEND_RULES_PAGE_API_PAGE_H_
#define SPOREPORT_FRONTEND_RULES_PAGE_API_PAGE_H_

#include <string>

namespace sporeport::rules {

// The text of docs/apis.md: the names in the catalog, by module.
std::string ApiPage();

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_PAGE_API_PAGE_H_
