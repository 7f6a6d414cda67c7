#include "server/console/console.h"

#include <httplib.h>
#include <openssl/crypto.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "server/console/metrics.h"

namespace privsq {
namespace {

using httplib::Request;
using httplib::Response;

struct PageFile {
  const char* name;
  const char* content;
};
constexpr PageFile kPageFiles[] = {
#include "page_files.inc"
};

const char* MediaType(absl::string_view name) {
  if (absl::EndsWith(name, ".html")) return "text/html; charset=utf-8";
  if (absl::EndsWith(name, ".css")) return "text/css; charset=utf-8";
  return absl::EndsWith(name, ".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

// Any port will do, so that a tunnel works.
bool IsLoopback(absl::string_view address) {
  const absl::string_view host =
      absl::EndsWith(address, "]") ? address : address.substr(0, address.rfind(':'));
  return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

// Checking the host defeats a site that points its own name at this machine.
bool IsFromThisSite(const Request& request) {
  const std::string host = request.get_header_value("Host");
  const std::string origin = request.get_header_value("Origin");
  const std::string site = request.get_header_value("Sec-Fetch-Site");
  return IsLoopback(host) && (origin.empty() || origin == "http://" + host) &&
         (site.empty() || site == "none" || site == "same-origin");
}

bool HasSecret(const Request& request, const std::string& secret) {
  const std::string given = request.get_header_value("Authorization");
  const std::string wanted = "Bearer " + secret;
  return given.size() == wanted.size() &&
         CRYPTO_memcmp(given.data(), wanted.data(), wanted.size()) == 0;
}

void Refuse(Response& response, int status, absl::string_view why) {
  response.status = status;
  response.set_content(why.data(), why.size(), "text/plain; charset=utf-8");
}

// Sends the page's own files, and lets other requests through only with the secret. Returns
// whether it has replied.
bool Guard(const Request& request, Response& response, const std::string& secret) {
  if (!IsFromThisSite(request)) {
    Refuse(response, 403,
           "The console refuses requests from other sites. Paste its address into a new tab.");
    return true;
  }
  const std::string name = request.path == "/" ? "/index.html" : request.path;
  for (const PageFile& file : kPageFiles) {
    if (request.method != "GET" || name != absl::StrCat("/", file.name)) continue;
    response.set_content(file.content, MediaType(name));
    return true;
  }
  if (HasSecret(request, secret)) return false;
  Refuse(response, 401,
         "Open the address that 'privsqd serve' printed. Its secret is new at each start.");
  return true;
}

httplib::Server::Handler Api(std::function<absl::StatusOr<std::string>(const Request&)> call) {
  return [call = std::move(call)](const Request& request, Response& response) {
    const absl::StatusOr<std::string> json = call(request);
    if (!json.ok())
      return Refuse(response, ExitStatus(json.status()) == 2 ? 400 : 500, json.status().message());
    response.set_content(*json, "application/json; charset=utf-8");
  };
}

absl::StatusOr<std::string> Grant(Office& office, const Request& request) {
  GrantTerms terms{request.get_param_value("analyst"), {request.get_param_value("dataset")}};
  if (!absl::SimpleAtod(request.get_param_value("share"), &terms.share))
    return BadInput("a share is a number, such as 0.25");
  PRIVSQ_RETURN_IF_ERROR(office.Grant(terms));
  PRIVSQ_ASSIGN_OR_RETURN(const Profile profile,
                          office.Certify(terms.analyst, "", kDefaultCertificateDays));
  return ProfileToJson(profile);
}

absl::StatusOr<std::string> Revoke(Office& office, const Request& request) {
  PRIVSQ_RETURN_IF_ERROR(
      office.Revoke(request.get_param_value("analyst"), {request.get_param_value("dataset")}));
  return "{}";
}

absl::StatusOr<std::string> History(Office& office, const Request& request) {
  int64_t before = 0;
  if (request.has_param("before") && !absl::SimpleAtoi(request.get_param_value("before"), &before))
    return BadInput("'before' is a sequence number");
  return office.HistoryJson(request.get_param_value("dataset"), request.get_param_value("analyst"),
                            before);
}

void Route(httplib::Server& server, Office& office, const std::string& secret) {
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src "
        "'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "same-origin"},
       {"Cache-Control", "no-store"}});
  server.set_pre_routing_handler([secret](const Request& request, Response& response) {
    using Result = httplib::Server::HandlerResponse;
    return Guard(request, response, secret) ? Result::Handled : Result::Unhandled;
  });
  server.Get("/api/status", Api([&office](const Request&) { return office.StatusJson(); }));
  server.Get("/api/history", Api(std::bind_front(History, std::ref(office))));
  server.Post("/api/grant", Api(std::bind_front(Grant, std::ref(office))));
  server.Post("/api/revoke", Api(std::bind_front(Revoke, std::ref(office))));
}

}  // namespace

absl::StatusOr<Console> StartConsole(const std::string& address, Office& office,
                                     const Curator& curator) {
  if (!IsLoopback(address))
    return BadInput(
        "the console listens only on loopback, such as 127.0.0.1:7374; reach it from "
        "elsewhere through an SSH tunnel");
  PRIVSQ_ASSIGN_OR_RETURN(const std::string secret, RandomToken());
  Console console;
  PRIVSQ_ASSIGN_OR_RETURN(console.server, HttpServer::Start(address, [&](httplib::Server& server) {
                            Route(server, office, secret);
                            AddMetricsRoute(server, office.ledger(), curator);
                          }));
  // A browser never sends what follows the #.
  console.url = absl::StrCat("http://", console.server->address(), "/#", secret);
  return console;
}

}  // namespace privsq
