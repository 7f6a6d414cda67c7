// The curator's web page. It shows the ledger, and can grant and revoke.
//
// It listens on loopback alone. Everything but the page's own files needs the secret, which the
// page sends in a header: unlike a cookie, no other site or port ever gets to use that.
#pragma once

#include <memory>
#include <string>

#include "server/console/http_server.h"
#include "server/curator/office.h"

namespace privsq {

struct Console {
  std::unique_ptr<HttpServer> server;
  std::string url;  // With the secret, which is new at each start.
};

absl::StatusOr<Console> StartConsole(const std::string& address, Office& office,
                                     const Curator& curator);

}  // namespace privsq
