#include "server/curator/authority.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <utility>
#include <vector>

#include "common/model/files.h"

namespace privsq {
namespace {

constexpr int64_t kAuthorityLife = kMicrosPerDay * 365 * 30;
constexpr int64_t kServerLife = kMicrosPerDay * 90;
constexpr char kAuthorityKey[] = "ca.key";

template <auto Free>
struct Freer {
  void operator()(auto* object) const { Free(object); }
};
using Bio = std::unique_ptr<BIO, Freer<BIO_free>>;
using PrivateKey = std::unique_ptr<EVP_PKEY, Freer<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Freer<X509_free>>;

struct Identity {
  PrivateKey key;
  Certificate certificate;
};

struct Terms {
  std::string common_name;
  std::string unit;
  int64_t now = 0;
  int64_t expires = 0;
  std::vector<std::pair<int, std::string>> extensions;
};

absl::Status Failure() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  return absl::InternalError(absl::StrCat("cannot make a certificate: ", reason ? reason : ""));
}

bool AddName(X509* certificate, const char* field, const std::string& text) {
  return X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                    reinterpret_cast<const unsigned char*>(text.c_str()), -1, -1,
                                    0) == 1;
}

// Signed by `issuer`, or by itself if that is null.
absl::StatusOr<Identity> Issue(Terms terms, const Identity* issuer) {
  Identity made{PrivateKey(EVP_EC_gen("P-256")), Certificate(X509_new())};
  X509* certificate = made.certificate.get();
  const Identity& signer = issuer != nullptr ? *issuer : made;
  const std::unique_ptr<BIGNUM, Freer<BN_free>> serial(BN_new());
  // A day's backdating allows for a peer whose clock is behind.
  bool ok =
      made.key && certificate && serial && X509_set_version(certificate, X509_VERSION_3) &&
      BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
      BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) &&
      ASN1_TIME_set(X509_getm_notBefore(certificate), (terms.now - kMicrosPerDay) / 1000000) &&
      ASN1_TIME_set(X509_getm_notAfter(certificate), terms.expires / 1000000) &&
      AddName(certificate, "OU", terms.unit) && AddName(certificate, "CN", terms.common_name) &&
      X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get())) &&
      X509_set_pubkey(certificate, made.key.get());
  if (!ok) return Failure();

  terms.extensions.emplace_back(NID_subject_key_identifier, "hash");
  if (issuer != nullptr)
    terms.extensions.insert(terms.extensions.end(), {{NID_basic_constraints, "critical,CA:FALSE"},
                                                     {NID_key_usage, "critical,digitalSignature"},
                                                     {NID_authority_key_identifier, "keyid"}});
  X509V3_CTX context{};
  X509V3_set_ctx(&context, signer.certificate.get(), certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : terms.extensions) {
    const std::unique_ptr<X509_EXTENSION, Freer<X509_EXTENSION_free>> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    ok = ok && extension && X509_add_ext(certificate, extension.get(), -1);
  }
  if (!ok || X509_sign(certificate, signer.key.get(), EVP_sha256()) <= 0) return Failure();
  return made;
}

struct Pem {
  std::string key;
  std::string certificate;
};

absl::StatusOr<Pem> ToPem(const Identity& identity) {
  const Bio key(BIO_new(BIO_s_mem()));
  const Bio certificate(BIO_new(BIO_s_mem()));
  if (!key || !certificate || !PEM_write_bio_X509(certificate.get(), identity.certificate.get()) ||
      !PEM_write_bio_PrivateKey(key.get(), identity.key.get(), nullptr, nullptr, 0, nullptr,
                                nullptr))
    return Failure();
  const auto text = [](const Bio& bio) {
    char* start = nullptr;
    const size_t size = BIO_get_mem_data(bio.get(), &start);
    return std::string(start, size);
  };
  return Pem{text(key), text(certificate)};
}

absl::Status Unreadable(const std::filesystem::path& file) {
  ERR_clear_error();
  return absl::DataLossError(absl::StrCat(file.string(), " is missing or damaged"));
}

absl::StatusOr<Certificate> ReadCertificate(const std::filesystem::path& file) {
  const Bio bio(BIO_new_file(file.c_str(), "re"));
  Certificate certificate(bio ? PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr) : nullptr);
  if (!certificate) return Unreadable(file);
  return certificate;
}

absl::StatusOr<Pem> IssueUnder(const std::filesystem::path& ca_file, Terms terms) {
  Identity authority;
  PRIVSQ_ASSIGN_OR_RETURN(authority.certificate, ReadCertificate(ca_file));
  const std::filesystem::path key_file = ca_file.parent_path() / kAuthorityKey;
  const Bio bio(BIO_new_file(key_file.c_str(), "re"));
  authority.key.reset(bio ? PEM_read_bio_PrivateKey(bio.get(), nullptr, nullptr, nullptr)
                          : nullptr);
  if (!authority.key) return Unreadable(key_file);
  PRIVSQ_ASSIGN_OR_RETURN(const Identity identity, Issue(std::move(terms), &authority));
  return ToPem(identity);
}

}  // namespace

absl::Status Authority::Create(int64_t now) const {
  PRIVSQ_ASSIGN_OR_RETURN(const Identity identity,
                          Issue({"privsq authority",
                                 "privsq",
                                 now,
                                 now + kAuthorityLife,
                                 {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                  {NID_key_usage, "critical,keyCertSign"}}},
                                nullptr));
  PRIVSQ_ASSIGN_OR_RETURN(const Pem pem, ToPem(identity));
  PRIVSQ_RETURN_IF_ERROR(WriteFile(keys_ / kAuthorityKey, pem.key, Readers::kOwnerOnly));
  PRIVSQ_RETURN_IF_ERROR(WriteFile(ca_file(), pem.certificate, Readers::kOwnerOnly));
  return RenewServer(now).status();
}

absl::StatusOr<bool> Authority::RenewServer(int64_t now) const {
  if (Expiry(server_file()).value_or(0) - now > kServerLife / 3) return false;
  const std::string name = Profile().server_name;
  PRIVSQ_ASSIGN_OR_RETURN(
      const Pem pem,
      IssueUnder(ca_file(),
                 {name,
                  "privsq",
                  now,
                  now + kServerLife,
                  {{NID_ext_key_usage, "serverAuth"},
                   {NID_subject_alt_name,
                    absl::StrCat("DNS:", name, ",DNS:localhost,IP:127.0.0.1,IP:::1")}}}));
  PRIVSQ_RETURN_IF_ERROR(WriteFile(server_file(), pem.key + pem.certificate, Readers::kOwnerOnly));
  return true;
}

absl::StatusOr<Profile> Authority::IssueClient(const std::string& name,
                                               const std::string& credential, int64_t now,
                                               int64_t expires) const {
  PRIVSQ_ASSIGN_OR_RETURN(
      Pem pem,
      IssueUnder(ca_file(), {credential, name, now, expires, {{NID_ext_key_usage, "clientAuth"}}}));
  PRIVSQ_ASSIGN_OR_RETURN(std::string ca, ReadFile(ca_file()));
  return Profile{.analyst = name,
                 .ca = std::move(ca),
                 .certificate = std::move(pem.certificate),
                 .key = std::move(pem.key)};
}

absl::StatusOr<int64_t> Authority::Expiry(const std::filesystem::path& file) {
  PRIVSQ_ASSIGN_OR_RETURN(const Certificate certificate, ReadCertificate(file));
  tm end{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate.get()), &end) != 1) return Unreadable(file);
  return int64_t{timegm(&end)} * 1000000;
}

}  // namespace privsq
