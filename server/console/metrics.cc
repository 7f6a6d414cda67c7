#include "server/console/metrics.h"

#include <httplib.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "absl/algorithm/container.h"

namespace privsq {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Families {
 public:
  // A name that ends in _total is a counter.
  void Add(const std::string& name, const std::string& help, Labels labels, double value) {
    auto family = absl::c_find_if(all_, [&](const auto& known) { return known.name == name; });
    if (family == all_.end())
      family = all_.insert(family, {name, help,
                                    name.ends_with("_total") ? prometheus::MetricType::Counter
                                                             : prometheus::MetricType::Gauge});
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = value;
  }

  void AddAccount(const std::string& stem, const Labels& labels, const Account& account) {
    const std::string unit = ", in rho, or epsilon on a pure dataset.";
    Add(stem + "_cap", "What may ever be spent" + unit, labels, account.cap.real_loss());
    Add(stem + "_spent", "What has been spent" + unit, labels, account.spent.real_loss());
    Add(stem + "_reserved", "What open jobs hold" + unit, labels, account.reserved.real_loss());
    Add(stem + "_delta_cap", "The delta for stability mechanisms.", labels,
        account.cap.real_delta());
    Add(stem + "_delta_spent", "The delta that has been spent.", labels,
        account.spent.real_delta());
  }

  std::string Text() const { return prometheus::TextSerializer().Serialize(all_); }

 private:
  std::vector<prometheus::MetricFamily> all_;
};

std::string MetricsText(Ledger& ledger, const Curator& curator) {
  const Overview overview = ledger.Survey().value_or(Overview{});
  Families families;
  families.Add("privsq_healthy", "Whether requests can be answered.", {}, curator.Health().ok());
  families.Add("privsq_sealed", "Whether the ledger awaits reconciling.", {},
               !overview.sealed.empty());
  families.Add("privsq_open_jobs", "Jobs that hold a reservation or a view.", {},
               overview.open_jobs.size());
  for (const DatasetAccounts& dataset : overview.datasets) {
    const std::string& name = dataset.record.name;
    families.Add("privsq_dataset_version", "Rises with every reload.", {{"dataset", name}},
                 dataset.record.version);
    families.AddAccount("privsq_dataset", {{"dataset", name}}, dataset.account);
    for (const Account& grant : dataset.grants)
      if (grant.open())
        families.AddAccount("privsq_grant", {{"dataset", name}, {"analyst", grant.name}}, grant);
  }
  for (const AnalystRecord& analyst : overview.analysts)
    if (!analyst.credential.empty())
      families.Add("privsq_profile_expiry_timestamp_seconds", "When the newest profile expires.",
                   {{"analyst", analyst.name}}, std::floor(analyst.expires / 1e6));
  for (const auto& [key, count] : curator.counts()) {
    const auto& [analyst, call, outcome] = key;
    families.Add("privsq_requests_total", "Calls that spend or quote, since the server started.",
                 {{"analyst", analyst}, {"call", call}, {"outcome", outcome}}, count);
  }
  return families.Text();
}

}  // namespace

void AddMetricsRoute(httplib::Server& server, Ledger& ledger, const Curator& curator) {
  server.Get("/metrics", [&ledger, &curator](const httplib::Request&, httplib::Response& response) {
    response.set_content(MetricsText(ledger, curator), "text/plain; version=0.0.4; charset=utf-8");
  });
}

absl::StatusOr<std::unique_ptr<HttpServer>> StartMetrics(const std::string& address, Ledger& ledger,
                                                         const Curator& curator) {
  return HttpServer::Start(address, [&](httplib::Server& server) {
    // Refuses other methods before the library reads their bodies.
    server.set_pre_routing_handler(
        [](const httplib::Request& request, httplib::Response& response) {
          if (request.method == "GET") return httplib::Server::HandlerResponse::Unhandled;
          response.status = 405;
          return httplib::Server::HandlerResponse::Handled;
        });
    AddMetricsRoute(server, ledger, curator);
  });
}

}  // namespace privsq
