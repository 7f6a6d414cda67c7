// Prometheus metrics. They are read off the ledger and the counts of requests, which are public.
// There are no durations, since those may depend on rows.
#pragma once

#include <memory>
#include <string>

#include "server/console/http_server.h"
#include "server/curator/curator.h"

namespace privsq {

void AddMetricsRoute(httplib::Server& server, Ledger& ledger, const Curator& curator);

// Serves /metrics alone, to anyone who can reach `address`.
absl::StatusOr<std::unique_ptr<HttpServer>> StartMetrics(const std::string& address, Ledger& ledger,
                                                         const Curator& curator);

}  // namespace privsq
