#include <sys/resource.h>

#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/mutex.h"
#include "common/model/files.h"
#include "server/console/console.h"
#include "server/console/metrics.h"
#include "server/curator/authority.h"
#include "server/curator/log.h"
#include "server/main/access.h"
#include "server/main/commands.h"

namespace privsq {
namespace {

constexpr int64_t kSecondsBetweenTidying = 5;
constexpr int64_t kSecondsBetweenCertificateChecks = 60 * 60;

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  return signals;
}

// Call it before any thread starts, since threads inherit the mask.
void PrepareProcess() {
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  // Debian builds Abseil to look for deadlocks at each of gRPC's locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const rlimit no_core{};  // A core file would hold the rows.
  setrlimit(RLIMIT_CORE, &no_core);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void CheckCertificates(Office& office) {
  const absl::StatusOr<bool> renewed =
      Authority(office.directory().keys()).RenewServer(NowMicros());
  if (!renewed.ok()) Log(Level::kError, "renewal_failed", {{"why", renewed.status().message()}});
  if (renewed.value_or(false)) Log(Level::kInfo, "server_certificate_renewed");
  for (const AnalystRecord& analyst : office.ledger().Survey().value_or(Overview{}).analysts)
    if (!analyst.credential.empty() && analyst.expires - NowMicros() < kRenewalNotice)
      Log(Level::kWarning, "profile_expiring", {{"analyst", analyst.name}});
}

// Looks after the server until a signal asks it to stop, or its ledger or its generator fails.
absl::Status Watch(Office& office, Curator& curator, RpcServer& server) {
  const sigset_t signals = StopSignals();
  const timespec second{.tv_sec = 1};
  for (int64_t seconds = 0; sigtimedwait(&signals, nullptr, &second) < 0; ++seconds) {
    server.Tend();
    if (seconds % kSecondsBetweenTidying == 0) PRIVSQ_RETURN_IF_ERROR(curator.Tidy());
    if (seconds % kSecondsBetweenCertificateChecks == 0) CheckCertificates(office);
    const absl::Status health = curator.Health();
    if (!absl::IsPermissionDenied(health)) PRIVSQ_RETURN_IF_ERROR(health);  // Sealed is no failure.
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ServeCommand(const Directory& directory, const ServeFlags& flags) {
  PRIVSQ_RETURN_IF_ERROR(directory.Check());
  PRIVSQ_ASSIGN_OR_RETURN(const std::optional<Lock> lock, TryLock(directory.server_lock()));
  if (!lock)
    return absl::AlreadyExistsError(absl::StrCat("another server is already running on ",
                                                 directory.root.string(), "; stop it first"));
  PRIVSQ_ASSIGN_OR_RETURN(const std::unique_ptr<Office> office, OpenOffice(directory));
  PrepareProcess();
  StartLog(flags.quiet ? Level::kWarning : Level::kInfo);
  const absl::Cleanup flush = FlushLog;

  PRIVSQ_ASSIGN_OR_RETURN(Curator* const curator, office->StartServing(flags.curator));
  PRIVSQ_ASSIGN_OR_RETURN(std::unique_ptr<RpcServer> server,
                          RpcServer::Start(*office, *curator, flags.rpc));
  PRIVSQ_RETURN_IF_ERROR(
      WriteFile(directory.address(), server->address() + "\n", Readers::kOwnerOnly));
  std::string news = absl::StrCat("listening on ", server->address(), "\n");
  Console console;
  if (flags.console != "off") {
    PRIVSQ_ASSIGN_OR_RETURN(console, StartConsole(flags.console, *office, *curator));
    absl::StrAppend(&news, "console at ", console.url, "\n");
  }
  PRIVSQ_RETURN_IF_ERROR(WriteFile(directory.console(), console.url + "\n", Readers::kOwnerOnly));
  std::unique_ptr<HttpServer> metrics;
  if (!flags.metrics.empty()) {
    PRIVSQ_ASSIGN_OR_RETURN(metrics, StartMetrics(flags.metrics, office->ledger(), *curator));
    absl::StrAppend(&news, "metrics at http://", metrics->address(), "/metrics\n");
  }

  Log(Level::kInfo, "started", {{"address", server->address()}});
  if (const absl::Status health = curator->Health(); !health.ok())
    Log(Level::kWarning, "sealed", {{"why", health.message()}});
  Say(news);

  const absl::Status outcome = Watch(*office, *curator, *server);
  Log(outcome.ok() ? Level::kInfo : Level::kError, "stopping",
      {{"why", outcome.ok() ? "a signal" : outcome.message()}});
  server.reset();  // Analysts are turned away first.
  return outcome;
}

}  // namespace privsq
